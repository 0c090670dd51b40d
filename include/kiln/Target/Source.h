//===- Source.h - What a vendor's code generator takes ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SOURCE_H
#define KILN_TARGET_SOURCE_H

#include "kiln/Chip/Chip.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace kiln {

/// A module that the pipeline of `chip`'s vendor has taken to the LLVM dialect.
struct Source {
  mlir::Operation *module;
  const Chip &chip;
  /// Users' assembly may hold instructions newer than any that Kiln emits.
  bool hasUserAssembly;
};

} // namespace kiln

#endif // KILN_TARGET_SOURCE_H
