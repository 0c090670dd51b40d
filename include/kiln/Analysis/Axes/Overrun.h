//===- Overrun.h - What a loop does past the end of its row -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_OVERRUN_H
#define KILN_ANALYSIS_AXES_OVERRUN_H

#include "kiln/Analysis/Axes/Axis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

/// What a reduction loop does at the positions between its end and that of its
/// last tile. If that is nothing, tiles of any size may cover the row.
struct Overrun {
  /// `endTests` are those of `findEndTests`.
  Overrun(mlir::scf::ForOp loop, const Axis &axis,
          llvm::ArrayRef<mlir::Value> endTests);

  bool empty() const { return accesses.empty() && values.empty(); }

  llvm::SmallVector<mlir::Operation *> accesses;
  /// The carried values that may change there.
  llvm::SmallVector<mlir::BlockArgument> values;
};

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_OVERRUN_H
