//===- Promotion.h - Which rows stay in shared memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_PROMOTION_H
#define KILN_LIB_PLANNER_PROMOTION_H

#include "kiln/Analysis/Address/AddressAnalysis.h"

namespace kiln::planner {

/// The sizes, in bytes, up to which rereads of `kernel` call for one plan each.
llvm::SmallVector<int64_t> getRowClasses(tt::FuncOp kernel);

/// Marks the rows of `kernel` that stay in shared memory. If it reads any long
/// row again, returns the threads that a block should have for that.
std::optional<unsigned> planPromotion(tt::FuncOp kernel,
                                      const AddressAnalysis &analysis);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_PROMOTION_H
