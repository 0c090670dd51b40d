//===- BlockLoads.h - Matmuls without shared memory -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_BLOCKLOADS_H
#define KILN_LIB_PLANNER_BLOCKLOADS_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// Copies the variants that assume the most, if block loads may serve them. The
/// copies have other instructions, and so other layouts.
void addBlockLoadVariants(mlir::ModuleOp module, mlir::SymbolTable &symbols);

/// Plans the loads of such a copy. Fails unless block loads make them all.
mlir::LogicalResult planBlockLoads(tt::FuncOp variant);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_BLOCKLOADS_H
