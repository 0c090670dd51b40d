//===- Coarsen.h - Several programs in one block ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   program * 64 + range(64)   ->   block * 256 + range(256)
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_COARSEN_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_COARSEN_H

#include "kiln/Analysis/Axes/ProgramIds.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

namespace kiln::tile {

/// A kernel whose program ids have been taken apart into coordinates. It cannot
/// run until it has been coarsened.
class ProgramGrid {
public:
  /// Each value from zero to below the extent occurs with all values of the
  /// other coordinates.
  struct Coordinate {
    /// The i32 that stands for it in the kernel.
    mlir::Value value;
    Expr extent;
  };

  /// Why each program of `kernel` needs a block to itself, if it does.
  static llvm::Error check(tt::FuncOp kernel);
  explicit ProgramGrid(tt::FuncOp kernel);

  /// The one that moves fastest comes first.
  llvm::ArrayRef<Coordinate> getCoordinates() const { return coordinates; }

  /// Makes each block do the work of `factors[i]` neighbours along coordinate
  /// i. Returns the launches that the result is right for.
  llvm::Expected<Expr> coarsen(llvm::ArrayRef<int64_t> factors);

private:
  struct Rebuilder;

  /// Makes the kernel compute `part` from placeholders, and returns its value.
  mlir::Value detach(TileBuilder &b, const IdPart &part);

  tt::FuncOp kernel;
  llvm::SmallVector<IdPart, 0> ids;
  llvm::SmallVector<Coordinate, 0> coordinates;
  /// What stands for each part.
  llvm::DenseMap<const IdPart *, mlir::Value> values;
};

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_COARSEN_H
