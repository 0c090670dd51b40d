//===- Guards.h - When a launch takes a variant -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H
#define KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

namespace kiln::simt {

/// The name of the kernel that `variant` is one of.
inline mlir::StringAttr getKernelOf(mlir::Operation *variant) {
  auto name = variant->getAttrOfType<mlir::StringAttr>(kernelName);
  return name ? name : mlir::SymbolTable::getSymbolName(variant);
}

/// Whether a later variant would take the launches of this one.
inline bool hasFallback(mlir::Operation *variant) {
  mlir::Operation *next = variant->getNextNode();
  return variant->hasAttr(guardName) && next &&
         next->getName() == variant->getName() &&
         getKernelOf(next) == getKernelOf(variant);
}

/// The condition on the launches that `variant` takes.
inline Expr getGuard(mlir::Operation *variant) {
  auto text = variant->getAttrOfType<mlir::StringAttr>(guardName);
  // Dividing by zero makes a guard false.
  return text ? llvm::expectedToOptional(Expr::parse(text))
                    .value_or(Expr::grid(0) / 0)
              : 1;
}

inline void setGuard(mlir::Operation *variant, const Expr &guard) {
  variant->setAttr(guardName,
                   mlir::StringAttr::get(variant->getContext(), guard.str()));
}

/// Leaves `variant` only those of its launches for which `condition` holds.
inline void narrowGuard(mlir::Operation *variant, const Expr &condition) {
  setGuard(variant, getGuard(variant) && condition);
}

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H
