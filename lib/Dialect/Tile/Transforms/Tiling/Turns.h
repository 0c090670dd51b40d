//===- Turns.h - Instances that cannot run together -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_TURNS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_TURNS_H

#include "Group.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// A loop in which the instances of a group take turns, those with equal keys
/// together.
struct Turns {
  /// `numbers` are those of the instances, and the loop hands on `carried`. It
  /// leaves `b` in the branch, whose first side has no end yet.
  static mlir::FailureOr<Turns> build(TileBuilder &b, const Group &group,
                                      llvm::ArrayRef<mlir::Value> numbers,
                                      mlir::ValueRange keys,
                                      mlir::ValueRange carried);

  mlir::scf::ForOp loop;
  /// The branch for those whose turn it is, and their keys.
  mlir::scf::IfOp branch;
  llvm::SmallVector<mlir::Value> keys;
};

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_TURNS_H
