//===- AMDGPU.h - Code for AMD's chips --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_AMDGPU_AMDGPU_H
#define KILN_TARGET_AMDGPU_AMDGPU_H

#include "kiln/Target/Options.h"
#include "kiln/Target/Source.h"
#include "llvm/Support/Error.h"

namespace kiln::amdgpu {

llvm::Expected<std::string> emit(const Source &source, OutputKind kind,
                                 const TargetOptions &options);

/// One hsaco, with what its metadata says of each kernel's resources.
llvm::Expected<llvm::SmallVector<TargetOutput>>
emitBinaries(const Source &source, const TargetOptions &options);

} // namespace kiln::amdgpu

#endif // KILN_TARGET_AMDGPU_AMDGPU_H
