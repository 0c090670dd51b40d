//===- Variants.h - Copies of a kernel for some launches --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_VARIANTS_H
#define KILN_LIB_PLANNER_VARIANTS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// A copy of a kernel, and the launches that it is for.
struct Variant {
  mlir::OwningOpRef<tt::FuncOp> kernel;
  Expr guard;
};

/// A copy to try assumptions on. It lies in the module, which names the chip.
inline mlir::OwningOpRef<tt::FuncOp> clone(tt::FuncOp kernel,
                                           mlir::IRMapping &copies) {
  return llvm::cast<tt::FuncOp>(mlir::OpBuilder(kernel).clone(*kernel, copies));
}

inline mlir::OwningOpRef<tt::FuncOp> clone(tt::FuncOp kernel) {
  mlir::IRMapping copies;
  return clone(kernel, copies);
}

/// Places `variant`, a copy of `kernel`, before it. It takes those of that
/// kernel's launches for which `guard` holds.
void insertVariant(tt::FuncOp variant, tt::FuncOp kernel,
                   llvm::StringRef suffix, const Expr &guard,
                   mlir::SymbolTable &symbols);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_VARIANTS_H
