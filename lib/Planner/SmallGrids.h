//===- SmallGrids.h - Launches that leave compute units idle ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_SMALLGRIDS_H
#define KILN_LIB_PLANNER_SMALLGRIDS_H

#include "Variants.h"

namespace kiln::planner {

/// The variants of `kernel` for launches with so few blocks that no others hide
/// their waits. The best comes first. Only with `mayRetile` does a plain matmul
/// get any that the usual plan can do without, and those start from its `wider`
/// form if it has one.
llvm::SmallVector<Variant> serveSmallGrids(tt::FuncOp kernel,
                                           const std::optional<Variant> &wider,
                                           const tile::Plan &request,
                                           bool mayRetile);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_SMALLGRIDS_H
