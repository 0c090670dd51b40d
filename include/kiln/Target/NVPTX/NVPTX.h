//===- NVPTX.h - The back end for NVIDIA's chips ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_NVPTX_NVPTX_H
#define KILN_TARGET_NVPTX_NVPTX_H

#include "kiln/Target/Options.h"
#include "kiln/Target/Source.h"
#include "llvm/Support/Error.h"

namespace kiln::nvptx {

llvm::Expected<std::string> emit(const Source &source, OutputKind kind,
                                 const TargetOptions &options);

/// A cubin and the PTX that it came from; only the PTX if the chip is too old
/// or too new for the installed ptxas.
llvm::Expected<llvm::SmallVector<TargetOutput>>
emitBinaries(const Source &source, const TargetOptions &options);

} // namespace kiln::nvptx

#endif // KILN_TARGET_NVPTX_NVPTX_H
