//===- TTOps.td - Ops of the tt dialect --------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTOPS_TD
#define KILN_DIALECT_TT_IR_TTOPS_TD

include "kiln/Dialect/TT/IR/TTComputeOps.td"
include "kiln/Dialect/TT/IR/TTElementwiseOps.td"
include "kiln/Dialect/TT/IR/TTMemoryOps.td"
include "kiln/Dialect/TT/IR/TTProgramOps.td"
include "kiln/Dialect/TT/IR/TTShapeOps.td"
include "kiln/Dialect/TT/IR/TTBlockAccessOps.td"

#endif // KILN_DIALECT_TT_IR_TTOPS_TD
