//===- AxisRewriter.h - Renumbering an axis ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_UTILS_AXISREWRITER_H
#define KILN_DIALECT_TILE_TRANSFORMS_UTILS_AXISREWRITER_H

#include "kiln/Analysis/Axes/Axis.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

namespace kiln::tile {

/// Changes which coordinate each place along an axis stands for.
class AxisRewriter : public Axis {
public:
  explicit AxisRewriter(Axis axis) : Axis(std::move(axis)) {}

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
  AxisRewriter clone(mlir::IRMapping &copies) const;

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
  AxisRewriter() = default;
};

/// Gives each op that spreads or accesses by a line of indices its own copy of
/// that. Otherwise one range serves both axes of a square tile.
void isolateLines(tt::FuncOp kernel);

/// Masks an access further, so that it acts only where `mask` holds.
void restrictAccess(TileBuilder &builder, mlir::Operation *access,
                    mlir::Value mask);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_UTILS_AXISREWRITER_H
