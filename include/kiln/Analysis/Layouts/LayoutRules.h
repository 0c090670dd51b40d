//===- LayoutRules.h - How layouts pass through ops -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_LAYOUTS_LAYOUTRULES_H
#define KILN_ANALYSIS_LAYOUTS_LAYOUTRULES_H

#include "kiln/Layout/Layout.h"

#include "mlir/IR/Operation.h"

namespace kiln::tile {

llvm::SmallVector<mlir::Value> getOperandsAndResults(mlir::Operation *op);

/// Whether the result's index space differs from the operands'.
bool changesIndices(mlir::Operation *op);

/// Refuses a `tt` op that needs a rule for layouts and has none.
mlir::LogicalResult checkHasLayoutRule(mlir::Operation *op);

/// The bits of its operands' index that a split or a reduction removes.
IndexBits getRemovedBits(mlir::Operation *op);

/// The bits of its result's index that a join or a broadcast adds.
IndexBits getAddedBits(mlir::Operation *op);

/// The operand layout from which `op` makes a result in `result` without moving
/// data between threads.
Layout getOperandLayout(mlir::Operation *op, const Layout &result);

/// The converse, for an op that changes indices.
Layout getResultLayout(mlir::Operation *op, const Layout &operand);

} // namespace kiln::tile

#endif // KILN_ANALYSIS_LAYOUTS_LAYOUTRULES_H
