//===- Split.h - One program in several blocks ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   range(4)   ->   block % 4 + range(1), in a grid that is four times as long
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_SPLIT_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_SPLIT_H

#include "kiln/Analysis/Axes/Axis.h"
#include "kiln/Bundle/Expr.h"

namespace kiln::tile {

/// The launches in which no op of `kernel` crosses `axis`, and no order of
/// accesses does. Nothing if there are none.
std::optional<Expr> proveFree(tt::FuncOp kernel, const Axis &axis);

/// A block's part in a program that several run.
struct Share {
  int64_t blocks;
  /// Which of them it is, as an i32 that is computed before all tiles.
  mlir::Value rank;
  /// The launches whose grid can grow so much.
  Expr fits;
};

/// Gives each program so many neighbouring `blocks`, which all do its work.
Share shareProgram(tt::FuncOp kernel, int64_t blocks);

/// Leaves each block its own run of `axis`.
void dealAxis(Axis axis, const Share &share);

/// Deals a free axis to so many `blocks`. Returns the launches that the result
/// is right for.
Expr splitPrograms(tt::FuncOp kernel, Axis axis, int64_t blocks);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_SPLIT_H
