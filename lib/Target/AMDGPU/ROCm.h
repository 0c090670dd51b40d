//===- ROCm.h - AMD's device libraries and code objects ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_AMDGPU_ROCM_H
#define KILN_LIB_TARGET_AMDGPU_ROCM_H

#include "kiln/Chip/Chip.h"
#include "kiln/Target/LLVM/CodeGenerator.h"
#include "kiln/Target/Options.h"

namespace kiln::amdgpu {

/// The version of the code object, times 100. Five is the oldest that tells a
/// kernel its grid's size in blocks, and six the oldest with generic targets.
inline unsigned getCodeObjectVersion(const Chip &chip) {
  return chip.name.ends_with("-generic") ? 600 : 500;
}

/// Links and configures whatever the module needs of ocml and ockl.
llvm::Error linkDeviceLibraries(CodeGenerator &generator, const Chip &chip,
                                const TargetOptions &options);

/// Has `ld.lld` make an hsaco of a relocatable `object`.
llvm::Expected<TargetOutput> linkCodeObject(llvm::StringRef object,
                                            const TargetOptions &options);

} // namespace kiln::amdgpu

#endif // KILN_LIB_TARGET_AMDGPU_ROCM_H
