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

/// Places `variant`, a copy of `kernel`, before it. It takes those of that
/// kernel's launches for which `guard` holds.
void insertVariant(tt::FuncOp variant, tt::FuncOp kernel,
                   llvm::StringRef suffix, const Expr &guard,
                   mlir::SymbolTable &symbols);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_VARIANTS_H
