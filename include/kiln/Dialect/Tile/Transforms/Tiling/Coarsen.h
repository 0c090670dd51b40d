//===- Coarsen.h - Several programs to a block ------------------*- C++ -*-===//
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

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

namespace kiln::tile {

/// An axis of the grid whose programs take consecutive tiles along one axis of
/// their own, and differ in nothing else.
class ProgramAxis {
public:
  /// Fails unless `kernel` is straight-line code over a grid of x and y. It
  /// gives the axis index tiles of its own, which changes no result.
  static std::optional<ProgramAxis> find(tt::FuncOp kernel, tt::Axis along);

  const Axis &getTileAxis() const { return axis; }

  /// Makes each block do the work of `factor` neighbouring programs. Returns
  /// the launches that the result is right for.
  Expr coarsen(int64_t factor);

  /// The blocks that a launch then has.
  Expr countBlocks(int64_t factor) const;

private:
  ProgramAxis(tt::GetProgramIdOp own, tt::GetProgramIdOp other, Axis axis)
      : own(own), other(other), along(unsigned(own.getAxis())),
        axis(std::move(axis)) {}

  tt::GetProgramIdOp own, other;
  unsigned along;
  AxisRewriter axis;
};

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_COARSEN_H
