//===- NVPTX.h - The back end for NVIDIA's chips ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_NVPTX_NVPTX_H
#define KILN_TARGET_NVPTX_NVPTX_H

#include "kiln/Chip/Chip.h"
#include "kiln/Target/Options.h"
#include "llvm/Support/Error.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace kiln::nvptx {

/// A module that `convert-simt-to-nvvm` has converted.
struct Source {
  mlir::Operation *module;
  const Chip &chip;
  /// Users' assembly may hold instructions newer than any that Kiln emits.
  bool hasUserAssembly;
};

llvm::Expected<std::string> emit(const Source &source, OutputKind kind,
                                 const TargetOptions &options);

/// A cubin and the PTX that it came from; only the PTX if the chip is too old
/// or too new for the installed ptxas.
llvm::Expected<llvm::SmallVector<TargetOutput>>
emitBinaries(const Source &source, const TargetOptions &options);

} // namespace kiln::nvptx

#endif // KILN_TARGET_NVPTX_NVPTX_H
