//===- Repetition.h - Find the iterations of unrolled loops -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_SIMT_TRANSFORMS_REPETITION_H
#define KILN_LIB_DIALECT_SIMT_TRANSFORMS_REPETITION_H

#include "mlir/IR/Operation.h"

namespace kiln::simt {

/// How an operand changes from one iteration to the next.
struct Evolution {
  enum Kind : uint8_t {
    /// It is one value, from before the first iteration.
    Invariant,
    /// Each iteration computes its own.
    Local,
    /// The iteration before computes it.
    Carried,
    /// It is an integer constant that grows by `step`.
    Stepped
  };

  Kind kind;
  int64_t step = 0;

  bool operator==(const Evolution &) const = default;
};

/// Consecutive ops that form the iterations of an unrolled loop. Only the last
/// iteration has values that are used after them.
struct Repetition {
  size_t getCount() const { return ops.size() / period; }
  llvm::ArrayRef<mlir::Operation *> getIteration(size_t index) const {
    return llvm::ArrayRef(ops).slice(index * period, period);
  }

  llvm::SmallVector<mlir::Operation *, 0> ops;
  size_t period;
  /// For each of an iteration's getNestedOperands().
  llvm::SmallVector<Evolution, 0> operands;
};

/// The operands of `ops` and of all ops within them, in a fixed order.
llvm::SmallVector<mlir::OpOperand *>
getNestedOperands(llvm::ArrayRef<mlir::Operation *> ops);

/// Disjoint repetitions in `block`, in order. Each takes about `minBodySize`
/// instructions or more for an iteration, and `minTotalSize` or more in all.
llvm::SmallVector<Repetition, 0> findRepetitions(mlir::Block &block,
                                                 uint64_t minBodySize,
                                                 uint64_t minTotalSize);

} // namespace kiln::simt

#endif // KILN_LIB_DIALECT_SIMT_TRANSFORMS_REPETITION_H
