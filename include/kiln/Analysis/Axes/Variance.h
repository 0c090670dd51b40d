//===- Variance.h - What differs between instances --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Neighbouring programs, or neighbouring iterations of a loop, are instances of
// the same code. Whatever does not vary between them can be done once for all.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_VARIANCE_H
#define KILN_ANALYSIS_AXES_VARIANCE_H

#include "kiln/Dialect/TT/IR/TT.h"

#include "llvm/ADT/SetVector.h"

namespace kiln {

class Variance {
public:
  /// The instances run `scope`, and differ in the scalar `number`. The caller
  /// sees to it that the results of the ops in `common` do not vary.
  Variance(mlir::Value number, mlir::Operation *scope,
           llvm::ArrayRef<mlir::Operation *> common = {});

  mlir::Value getNumber() const { return values.front(); }
  bool varies(mlir::Value value) const { return values.contains(value); }
  /// Whether each instance has to run `op` itself. Control flow varies if it
  /// hands on a value that does, or if it diverges.
  bool varies(mlir::Operation *op) const { return ops.contains(op); }
  /// Whether the instances may take different ways through `op`.
  bool diverges(mlir::Operation *op) const { return divergent.contains(op); }

  /// The ops that vary, each before those in its regions.
  llvm::SmallVector<mlir::Operation *> getOps() const;

private:
  void follow(mlir::OpOperand &use);

  mlir::Operation *scope;
  llvm::SetVector<mlir::Value> values;
  llvm::DenseSet<mlir::Operation *> ops, divergent, common;
};

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_VARIANCE_H
