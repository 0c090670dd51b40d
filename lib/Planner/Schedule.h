//===- Schedule.h - How and how early tiles travel --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_SCHEDULE_H
#define KILN_LIB_PLANNER_SCHEDULE_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// Plans `variant`, a copy of `kernel`, as a persistent kernel with a producer
/// warp that loads by TMA. Fails, and tells `kernel` why, if that cannot be
/// done or does not pay.
mlir::LogicalResult planWarpSpecialization(tt::FuncOp variant,
                                           tt::FuncOp kernel);

/// Gives a transfer and stages to the loads that have none yet.
void planPipelines(tt::FuncOp kernel);

/// Evens out the blocks' work, if the lengths of the loops with MMAs differ
/// between programs.
void planProgramOrder(tt::FuncOp kernel);

/// If the plan of `kernel` requests it, adds a variant whose neighbouring
/// programs load their common tiles once, as a cluster.
void planMulticast(tt::FuncOp kernel, mlir::SymbolTable &symbols);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_SCHEDULE_H
