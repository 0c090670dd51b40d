//===- Combiner.h - What a combiner computes --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_COMBINER_H
#define KILN_ANALYSIS_COMBINER_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln {

/// The associative and commutative operation that `op` performs, if it is one.
std::optional<mlir::arith::AtomicRMWKind> getCombiningKind(mlir::Operation *op);

/// The operation of a reduction's region that does nothing but apply it to its
/// two arguments.
std::optional<mlir::arith::AtomicRMWKind>
getCombiningKind(mlir::Region &combiner);

/// Whether `kind` is the maximum of floats, with NaN kept or not.
inline bool isFloatMaximum(std::optional<mlir::arith::AtomicRMWKind> kind) {
  return kind == mlir::arith::AtomicRMWKind::maxnumf ||
         kind == mlir::arith::AtomicRMWKind::maximumf;
}

/// Whether combining a value with itself gives that value.
bool isIdempotent(mlir::arith::AtomicRMWKind kind);

/// The minimum or maximum that `select(condition, a, b)` computes, but for the
/// sign of zero, if `condition` holds when all of `conjuncts` do. They must be
/// logic on comparisons of `a` and `b`.
std::optional<mlir::arith::AtomicRMWKind>
getSelectedExtreme(mlir::ValueRange conjuncts, mlir::Value a, mlir::Value b);

/// Whether `condition` is nothing but logic on comparisons of `a` and `b`.
bool comparesOnly(mlir::Value condition, mlir::Value a, mlir::Value b);

/// One comparison of two floats, which a NaN in one of them overrules.
struct FloatTest {
  /// The test that equals `condition`, if that is such logic on `a` and `b`.
  static std::optional<FloatTest> match(mlir::Value condition, mlir::Value a,
                                        mlir::Value b);

  mlir::arith::CmpFPredicate predicate;
  mlir::Value overruling;
  bool holdsIfNaN;
};

} // namespace kiln

#endif // KILN_ANALYSIS_COMBINER_H
