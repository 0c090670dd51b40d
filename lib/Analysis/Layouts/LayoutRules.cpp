//===- LayoutRules.cpp - How layouts pass through ops ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Layouts/LayoutRules.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Distribution.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

SmallVector<Value> tile::getOperandsAndResults(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  return values;
}

bool tile::changesIndices(Operation *op) {
  return isa<tt::BroadcastOp, tt::TransOp, tt::JoinOp, tt::SplitOp,
             tt::ReduceOp>(op);
}

LogicalResult tile::checkHasLayoutRule(Operation *op) {
  if (!isa_and_present<tt::TTDialect>(op->getDialect()))
    return success();
  if (!getAccessedPointers(op) &&
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return hasEffect<MemoryEffects::Read>(op, operand) ||
               hasEffect<MemoryEffects::Write>(op, operand);
      }))
    return op->emitOpError("accesses memory in a way that Kiln cannot order");

  SmallVector<IndexBits> indices;
  for (Value tile : getOperandsAndResults(op))
    if (isTile(tile))
      indices.push_back(allBits(getShape(tile)));
  if (llvm::all_equal(indices) || changesIndices(op) ||
      isa<tt::PrintOp, tt::ReturnOp>(op))
    return success();
  return op->emitOpError("has tiles of several sizes, and no rule for layouts");
}

IndexBits tile::getRemovedBits(Operation *op) {
  if (auto reduce = dyn_cast<tt::ReduceOp>(op))
    return axisBits(getShape(op->getOperand(0)), reduce.getAxis());
  return 1;
}

IndexBits tile::getAddedBits(Operation *op) {
  if (isa<tt::BroadcastOp>(op))
    return broadcastBits(getShape(op->getOperand(0)),
                         getShape(op->getResult(0)));
  return 1;
}

Layout tile::getOperandLayout(Operation *op, const Layout &result) {
  return llvm::TypeSwitch<Operation *, Layout>(op)
      .Case<tt::BroadcastOp, tt::JoinOp>(
          [&](auto) { return removeBits(result, getAddedBits(op)); })
      .Case([&](tt::SplitOp) { return insertRegisterBits(result, 1); })
      .Case(
          [&](tt::ReduceOp) { return insertBits(result, getRemovedBits(op)); })
      .Case([&](tt::TransOp trans) {
        return result.compose([&](IndexBits index) {
          return undoTranspose(index, getShape(trans), trans.getOrder());
        });
      })
      .Default(result);
}

Layout tile::getResultLayout(Operation *op, const Layout &operand) {
  return llvm::TypeSwitch<Operation *, Layout>(op)
      .Case([&](tt::BroadcastOp) {
        return insertBits(operand, getAddedBits(op));
      })
      .Case([&](tt::JoinOp) { return insertRegisterBits(operand, 1); })
      .Case([&](tt::TransOp trans) {
        return operand.compose([&](IndexBits index) {
          return transposeIndex(index, getShape(trans.getSrc()),
                                trans.getOrder());
        });
      })
      .Default(
          [&](Operation *) { return removeBits(operand, getRemovedBits(op)); });
}
