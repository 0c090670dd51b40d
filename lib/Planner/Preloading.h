//===- Preloading.h - Loops that take a short row at a time -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_PRELOADING_H
#define KILN_LIB_PLANNER_PRELOADING_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Layout/Distribution.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::planner {

/// Lets `loop` load the rows of many iterations at once, if it may and if that
/// leaves it no other wait for memory.
mlir::LogicalResult planPreloading(mlir::scf::ForOp loop, Partition partition,
                                   const AddressAnalysis &analysis);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_PRELOADING_H
