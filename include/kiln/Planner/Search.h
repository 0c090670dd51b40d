//===- Search.h - The plans that tuning tries -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PLANNER_SEARCH_H
#define KILN_PLANNER_SEARCH_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// Requests that might give `kernel` a faster plan than the default, which has
/// so many `warps`. Each differs from it in one field that `given` leaves open.
/// With `mustBeResident`, none has a larger block.
llvm::SmallVector<tile::Plan, 0>
proposePlans(tt::FuncOp kernel, const Chip &chip, const tile::Plan &given,
             unsigned warps, bool mustBeResident);

} // namespace kiln::planner

#endif // KILN_PLANNER_SEARCH_H
