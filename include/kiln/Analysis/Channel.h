//===- Channel.h - Values that control flow carries -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_CHANNEL_H
#define KILN_ANALYSIS_CHANNEL_H

#include "mlir/IR/Operation.h"

namespace kiln {

/// Operands that structured control flow hands on, and the values that they
/// become. All have one type.
struct Channel {
  llvm::SmallVector<mlir::OpOperand *, 2> sources;
  llvm::SmallVector<mlir::Value, 2> targets;

  llvm::SmallVector<mlir::Value> getValues() const;
};

/// Whether `op` is scf.if, scf.for, scf.while, or ends one of their regions.
bool isControlFlow(mlir::Operation *op);

/// The channels of an scf.if, scf.for or scf.while; none for other ops.
llvm::SmallVector<Channel> getChannels(mlir::Operation *op);

/// The values that `use` becomes as control flow of any kind hands it on:
/// structured ops, branches, calls and returns.
llvm::SmallVector<mlir::Value> getForwardedValues(mlir::OpOperand &use);

/// The calls of `function` in its module.
llvm::SmallVector<mlir::Operation *> findCalls(mlir::Operation *function);

} // namespace kiln

#endif // KILN_ANALYSIS_CHANNEL_H
