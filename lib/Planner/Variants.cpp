//===- Variants.cpp - Copies of a kernel for some launches ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Variants.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

using namespace kiln;
using namespace mlir;

void planner::insertVariant(tt::FuncOp variant, tt::FuncOp kernel,
                            StringRef suffix, const Expr &guard,
                            SymbolTable &symbols) {
  variant.setSymName((kernel.getName() + suffix).str());
  simt::narrowGuard(variant, guard);
  if (!kernel->hasAttr(simt::kernelName))
    variant->setAttr(simt::kernelName, kernel.getSymNameAttr());
  symbols.insert(variant, kernel->getIterator());
}
