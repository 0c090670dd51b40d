//===- Softmax.h - The parts of an online softmax ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An online softmax carries a running maximum m, and sums that are weighted by
// exp(-m). When m grows to m', it rescales them by exp(m - m').
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_SOFTMAX_H
#define KILN_ANALYSIS_SOFTMAX_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

/// If `factor` spreads `exp(m - max(m, ...))`, perhaps in another base, that
/// maximum. Otherwise null. Such a factor is at most one.
mlir::Value getRescaledMaximum(mlir::Value factor);

/// How a loop takes each iteration's tiles into what it carries.
struct Accumulation {
  /// Fails unless the loop would end with the same values, but for rounding, if
  /// it took several iterations' tiles at once. Each of the `carried` values
  /// must be a sum of products, or belong to one online softmax.
  static std::optional<Accumulation>
  find(mlir::scf::ForOp loop, llvm::ArrayRef<mlir::BlockArgument> carried);

  /// The dots and reductions that add up along the iterations' axis.
  llvm::SmallVector<mlir::Operation *> sums;
  /// What an iteration gives to the running maximum, if there is one.
  mlir::OpOperand *candidate = nullptr;
};

} // namespace kiln

#endif // KILN_ANALYSIS_SOFTMAX_H
