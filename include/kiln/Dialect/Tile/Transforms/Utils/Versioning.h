//===- Versioning.h - A path without masks ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_UTILS_VERSIONING_H
#define KILN_DIALECT_TILE_TRANSFORMS_UTILS_VERSIONING_H

#include "kiln/Analysis/Address/AddressAnalysis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// If `block` is straight-line code that compares indices with bounds, gives it
/// a second copy without those comparisons, for when all indices are in bounds.
void versionBoundary(mlir::Block &block, const AddressAnalysis &analysis);

/// A scalar, and a power of two that may divide it.
struct Multiple {
  mlir::Value integer;
  int64_t factor;
};

/// Gives the rest of the block from `first` on a second copy, for when all
/// `multiples` hold. That copy rounds them, so that analyses see it. Returns
/// the branch between the two.
mlir::scf::IfOp versionForMultiples(mlir::Operation *first,
                                    llvm::ArrayRef<Multiple> multiples);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_UTILS_VERSIONING_H
