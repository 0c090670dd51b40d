//===- SPIRV.h - Intel's code, by way of SPIR-V -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SPIRV_SPIRV_H
#define KILN_TARGET_SPIRV_SPIRV_H

#include "kiln/Target/Options.h"
#include "kiln/Target/Source.h"
#include "llvm/Support/Error.h"

namespace kiln::spirv {

llvm::Expected<std::string> emit(const Source &source, OutputKind kind,
                                 const TargetOptions &options);

/// A zebin and the SPIR-V that it came from; only the SPIR-V, with a warning,
/// if ocloc is not installed or makes no zebin.
llvm::Expected<llvm::SmallVector<TargetOutput>>
emitBinaries(const Source &source, const TargetOptions &options);

} // namespace kiln::spirv

#endif // KILN_TARGET_SPIRV_SPIRV_H
