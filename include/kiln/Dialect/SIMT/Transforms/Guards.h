//===- Guards.h - When a launch takes a variant -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H
#define KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "llvm/ADT/StringExtras.h"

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

/// If `text` is malformed, an expression that makes a guard false.
inline Expr parseOrUndefined(llvm::StringRef text) {
  return llvm::expectedToOptional(Expr::parse(text))
      .value_or(Expr::grid(0) / 0);
}

/// The condition on the launches that `variant` takes.
inline Expr getGuard(mlir::Operation *variant) {
  auto text = variant->getAttrOfType<mlir::StringAttr>(guardName);
  return text ? parseOrUndefined(text) : 1;
}

inline void setGuard(mlir::Operation *variant, const Expr &guard) {
  variant->setAttr(guardName,
                   mlir::StringAttr::get(variant->getContext(), guard.str()));
}

/// Leaves `variant` only those of its launches for which `condition` holds.
inline void narrowGuard(mlir::Operation *variant, const Expr &condition) {
  setGuard(variant, getGuard(variant) && condition);
}

/// The blocks that a launch of `variant` has along `axis`.
inline Expr getBlocks(mlir::Operation *variant, unsigned axis) {
  auto text = variant->getAttrOfType<mlir::StringAttr>(blocksName);
  if (!text)
    return Expr::grid(axis);
  auto counts = llvm::to_vector(llvm::split(text.getValue(), ';'));
  return axis < counts.size() ? parseOrUndefined(counts[axis]) : 1;
}

inline Expr countBlocks(mlir::Operation *variant) {
  return getBlocks(variant, 0) * getBlocks(variant, 1) * getBlocks(variant, 2);
}

inline void setBlocks(mlir::Operation *variant, llvm::ArrayRef<Expr> counts) {
  auto texts = llvm::map_range(counts, [](const Expr &e) { return e.str(); });
  variant->setAttr(blocksName, mlir::StringAttr::get(variant->getContext(),
                                                     llvm::join(texts, "; ")));
}

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_GUARDS_H
