//===- EarlyLoads.h - Loads that start before the first wait ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_EARLYLOADS_H
#define KILN_LIB_PLANNER_EARLYLOADS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Layout/Distribution.h"

namespace kiln::planner {

/// Marks the loads outside long loops that should not wait their turn.
void planEarlyLoads(tt::FuncOp kernel, Partition partition,
                    const AddressAnalysis &analysis);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_EARLYLOADS_H
