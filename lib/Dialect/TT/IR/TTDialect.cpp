//===- TTDialect.cpp - The tt dialect and its generated code --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace kiln::tt;

#include "kiln/Dialect/TT/IR/TTDialect.cpp.inc"
#include "kiln/Dialect/TT/IR/TTEnums.cpp.inc"
#include "kiln/Dialect/TT/IR/TTInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "kiln/Dialect/TT/IR/TTOps.cpp.inc"

void TTDialect::initialize() {
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "kiln/Dialect/TT/IR/TTOps.cpp.inc"
      >();
}

Operation *TTDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  if (auto poison = dyn_cast<ub::PoisonAttr>(value))
    return ub::PoisonOp::create(builder, loc, type, poison);
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
