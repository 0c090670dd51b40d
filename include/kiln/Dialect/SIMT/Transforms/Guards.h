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

/// Leaves `variant` only those of its launches for which `condition` holds.
inline void narrowGuard(mlir::Operation *variant, const Expr &condition) {
  Expr guard = condition;
  if (auto text = variant->getAttrOfType<mlir::StringAttr>(guardName)) {
    // The launch plan reports one that does not parse.
    std::optional<Expr> given = llvm::expectedToOptional(Expr::parse(text));
    if (!given)
      return;
    guard = *given && guard;
  }
  variant->setAttr(guardName,
                   mlir::StringAttr::get(variant->getContext(), guard.str()));
}

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H
