//===- Sharing.h - Operands that programs may have in common ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Neighbouring programs of a paged attention mostly look up the same sequence,
// and then read the same keys, each up to its own length. Only the running
// kernel can tell.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_SHARING_H
#define KILN_ANALYSIS_AXES_SHARING_H

#include "kiln/Analysis/Axes/Variance.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

/// The test `counter * scale + range(size) < length` in a loop that counts up
/// from a natural number, with a length from outside it.
struct LengthTest {
  static std::optional<LengthTest> match(mlir::Operation *op);

  mlir::arith::CmpIOp test;
  mlir::scf::ForOp loop;
  mlir::Value length;
  int64_t scale, size;
};

/// What keeps one operand of each dot from being the same in all instances.
struct Sharing {
  /// Empty if nothing does, or if the operands differ for certain.
  static Sharing find(const Variance &variance);

  /// All of the ops below.
  llvm::SmallVector<mlir::Operation *> getOps() const;

  /// The loads and searches whose scalar results may well be equal.
  llvm::SmallVector<mlir::Operation *> keys;
  /// The masks that hold everywhere in all but the last iterations.
  llvm::SmallVector<LengthTest, 1> lengths;
};

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_SHARING_H
