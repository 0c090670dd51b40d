//===- Overrun.cpp - What a loop does past the end of its row -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Overrun.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Combiner.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace mlir;

/// Whether `mask` holds only where one of `tests` does.
static bool implies(Value mask, ArrayRef<Value> tests, unsigned depth = 4) {
  Operation *op = mask && depth ? mask.getDefiningOp() : nullptr;
  return llvm::is_contained(tests, mask) ||
         (isa_and_present<arith::AndIOp, tt::BroadcastOp, tt::ExpandDimsOp>(
              op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return implies(operand, tests, depth - 1);
          }));
}

/// The constant that `tile` holds where all `tests` fail, if it is known.
static Attribute foldPastEnd(Value tile, ArrayRef<Value> tests,
                             unsigned depth = 8) {
  Operation *op = depth ? tile.getDefiningOp() : nullptr;
  if (Attribute constant; !op || matchPattern(tile, m_Constant(&constant)))
    return constant;
  if (auto load = dyn_cast<tt::LoadOp>(op);
      load && implies(load.getMask(), tests))
    return load.getOther() ? foldPastEnd(load.getOther(), tests, depth - 1)
                           : Builder(op).getZeroAttr(tile.getType());
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && implies(select.getCondition(), tests))
    return foldPastEnd(select.getFalseValue(), tests, depth - 1);

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return foldPastEnd(operand, tests, depth - 1);
  });
  if (isa<arith::SelectOp>(op) && operands[1] == operands[2])
    return operands[1];
  // A softmax pads its row with -inf. If what it subtracts from all is -inf or
  // NaN too, no element of the row has a finite term either.
  if (isa<arith::SubFOp>(op) && operands[0] &&
      matchPattern(operands[0], m_NegInfFloat()) &&
      op->getOperand(1).getDefiningOp<tt::SplatOp>())
    return operands[0];
  SmallVector<OpFoldResult, 1> results;
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      llvm::is_contained(operands, nullptr) ||
      failed(op->fold(operands, results)) || results.size() != 1)
    return nullptr;
  if (auto operand = dyn_cast<Value>(results.front()))
    return foldPastEnd(operand, tests, depth - 1);
  return cast<Attribute>(results.front());
}

/// Whether `carried` stays as it is where all `tests` fail.
static bool restsPastEnd(scf::ForOp loop, BlockArgument carried,
                         ArrayRef<Value> tests) {
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  if (auto select = next.getDefiningOp<arith::SelectOp>())
    return select.getFalseValue() == carried &&
           implies(select.getCondition(), tests);
  if (!isAccumulator(loop, carried))
    return false;
  Operation *step = next.getDefiningOp();
  Attribute term =
      foldPastEnd(step->getOperand(step->getOperand(0) == carried), tests);
  if (!term)
    return false;
  if (isFloatMaximum(getCombiningKind(step)))
    return matchPattern(term, m_NegInfFloat()) &&
           matchPattern(loop.getTiedLoopInit(carried)->get(), m_NegInfFloat());
  return isa<arith::AddFOp, arith::AddIOp>(step) &&
         (matchPattern(term, m_Zero()) || matchPattern(term, m_AnyZeroFloat()));
}

Overrun::Overrun(scf::ForOp loop, const Axis &axis, ArrayRef<Value> endTests) {
  for (Operation &op : *loop.getBody())
    if (Value pointers = getAccessedPointers(&op);
        pointers && axis.contains(pointers) &&
        !implies(getAccessMask(&op), endTests))
      accesses.push_back(&op);
  for (BlockArgument carried : loop.getRegionIterArgs())
    if (!restsPastEnd(loop, carried, endTests))
      values.push_back(carried);
}
