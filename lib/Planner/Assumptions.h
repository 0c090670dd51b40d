//===- Assumptions.h - What a guard lets a variant assume -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_ASSUMPTIONS_H
#define KILN_LIB_PLANNER_ASSUMPTIONS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

// Each function writes promises into a copy of a kernel, and returns the
// condition under which a launch keeps them. If it returns nothing, the variant
// is not worth having and the copy is unfit for use.

/// The arguments with runs of neighbouring elements are aligned for the widest
/// access.
Expr assumeAlignment(tt::FuncOp kernel);

/// The grid is small enough that indices do not overflow, if that widens an
/// access or lets elements share it.
Expr assumeSmallGrid(tt::FuncOp kernel);

/// The integer arguments which misalign streams are multiples of enough
/// elements to fill `bytes`, if an access gains more by that than it can by
/// shifting its row.
std::optional<Expr> assumeEvenStrides(tt::FuncOp kernel, unsigned bytes);

/// The arrays that each give a program one row have the same stride, so that
/// one shift aligns all those rows.
std::optional<Expr> assumeEqualStrides(tt::FuncOp kernel);

/// Where a dot's kernel divides a run of indices to look up their scales, the
/// groups are multiples of the run, so that all have the same. `bounds` are
/// those of `unwrapIndices`.
Expr assumeWholeGroups(tt::FuncOp kernel, llvm::ArrayRef<mlir::Value> bounds);

/// The rows that the kernel reads again are one tile, so its loops along them
/// become straight code.
std::optional<Expr> assumeOneTile(tt::FuncOp kernel);

/// Fits the loops along rows that are read again to copies in shared memory. An
/// online softmax gets a pass for its maximum, and long tiles are cut, as a
/// copy takes whole ones.
void prepareToKeepRows(tt::FuncOp kernel);

/// The rows that the kernel reads again fit in `bytes`.
std::optional<Expr> assumeRowsFit(tt::FuncOp kernel, int64_t bytes);

using GridBits = std::array<unsigned, 3>;

/// Promises at most 2^`bits` programs along each axis.
Expr assumeGridBits(tt::FuncOp kernel, GridBits bits);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_ASSUMPTIONS_H
