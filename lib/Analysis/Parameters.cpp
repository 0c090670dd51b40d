//===- Parameters.cpp - A kernel's arguments in launch plans --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Parameters.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

using namespace kiln;
using namespace mlir;

Expr kiln::getParameter(BlockArgument argument) {
  auto kernel = cast<tt::FuncOp>(argument.getOwner()->getParentOp());
  auto text = kernel.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                  tt::kParamAttrName);
  if (!text)
    return Expr::arg(argument.getArgNumber());
  return simt::parseOrUndefined(text);
}
