//===- ReportVariant.h - Remarks on a variant's guard and plan --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_REPORTVARIANT_H
#define KILN_LIB_PLANNER_REPORTVARIANT_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// Says which launches `kernel` takes, and what its plan is.
void describeVariant(tt::FuncOp kernel, Partition partition);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_REPORTVARIANT_H
