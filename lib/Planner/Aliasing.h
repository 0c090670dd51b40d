//===- Aliasing.h - Arguments that are often the same array -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_ALIASING_H
#define KILN_LIB_PLANNER_ALIASING_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::planner {

/// Where a loop loads two large operands that would be one tile if some
/// arguments were equal, as keys and values that share a cache are, loads that
/// tile once. Returns the condition for that.
std::optional<Expr> assumeSameTiles(tt::FuncOp kernel);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_ALIASING_H
