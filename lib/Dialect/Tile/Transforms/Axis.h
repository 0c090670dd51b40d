//===- Axis.h - One dimension across many tiles -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_AXIS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_AXIS_H

#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace kiln::tile {

/// A dimension that tiles share, and that meets only elementwise ops, memory
/// accesses and reductions. Nothing but its `tt.make_range`s can tell its
/// coordinates apart, so they can be renumbered there.
class Axis {
public:
  /// The axis of `range`, unless some op depends on the order along it.
  static std::optional<Axis> find(tt::MakeRangeOp range);

  int64_t getSize() const { return size; }
  bool contains(mlir::Value tile) const { return dimensions.contains(tile); }
  /// The ops that read or write a tile with the axis, other than control flow.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops.getArrayRef(); }
  llvm::SmallVector<tt::MakeRangeOp> getRanges() const;

  /// The axis's bits in the index of `tile`.
  IndexBits getBits(mlir::Value tile) const;
  bool isReducedBy(mlir::Operation *op) const;
  /// Whether all other dimensions of its tiles have size one.
  bool isAlone() const;
  /// Whether a loop carries, or a branch yields, one of its tiles.
  bool crossesControlFlow() const;

  /// Whether both accesses lie along the axis, and the elements that they order
  /// have the same coordinate.
  bool keepsPlace(const Dependence &dependence) const;
  /// Adds load fences where a store would lose its order with a load at its own
  /// index once the axis is renumbered. If `widens`, even places change.
  void fenceStores(const DependenceAnalysis &dependences,
                   bool widens = false) const;

  /// Lays `line` along the axis, in the shape of `tile`.
  mlir::Value spread(TileBuilder &builder, mlir::Value line,
                     mlir::Value tile) const;
  /// The coordinates along the axis, in the shape of `tile`.
  mlir::Value buildCoordinates(TileBuilder &builder, mlir::Value tile) const;

  /// Changes the size in the types of all its tiles.
  void resize(int64_t newSize);

  /// Puts a copy after each op of an axis that crosses no control flow, and
  /// returns the axis of the `copies`. They take other values from the
  /// originals.
  Axis clone(mlir::IRMapping &copies) const;

  /// Moves what depends on the ranges and comes before `anchor` after it.
  /// Fails, and changes nothing, if that cannot move.
  mlir::LogicalResult moveAfter(mlir::Operation *anchor);

  /// Makes each place stand for its element of `coordinates`, which must come
  /// before the ranges.
  void renumber(mlir::Value coordinates);

  /// Makes place p stand for coordinate (p - amount) mod size. Fails, and
  /// changes no result, if the i32 `amount` is computed too late for that.
  mlir::LogicalResult rotate(mlir::Value amount);

private:
  bool reach(mlir::Value tile, unsigned dimension);
  bool cross(mlir::Operation *op, mlir::Value tile, unsigned dimension);

  int64_t size = 0;
  llvm::MapVector<mlir::Value, unsigned> dimensions;
  llvm::SetVector<mlir::Operation *> ops;
};

/// Masks a load, a store or a copy further, so that it acts only where `mask`
/// holds.
void restrictAccess(TileBuilder &builder, mlir::Operation *access,
                    mlir::Value mask);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_AXIS_H
