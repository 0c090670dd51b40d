//===- Walk.h - Questions about nested ops ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_SUPPORT_WALK_H
#define KILN_SUPPORT_WALK_H

#include "mlir/IR/Operation.h"

namespace kiln {

/// Whether `scope`, or an op within it, is an `Op` that satisfies `predicate`.
template <typename Op = mlir::Operation *>
bool containsOp(mlir::Operation *scope, const auto &predicate) {
  auto visit = [&](Op op) -> mlir::WalkResult {
    return mlir::failure(predicate(op));
  };
  return scope->walk(visit).wasInterrupted();
}

/// Whether `scope`, or an op within it, is one of `Ops`.
template <typename... Ops>
bool containsOp(mlir::Operation *scope) {
  return containsOp(scope, llvm::IsaPred<Ops...>);
}

} // namespace kiln

#endif // KILN_SUPPORT_WALK_H
