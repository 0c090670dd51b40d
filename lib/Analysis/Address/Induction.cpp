//===- Induction.cpp - Values that a loop steps evenly --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Induction.h"

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

std::optional<SmallVector<Increment>>
kiln::findIncrements(LoopLikeOpInterface loop, Value carried, Value next) {
  SmallVector<Increment> increments;
  while (next != carried) {
    Operation *op = next.getDefiningOp();
    if (!isa_and_present<arith::AddIOp, arith::SubIOp, tt::AddPtrOp>(op))
      return std::nullopt;
    next = op->getOperand(0);
    Value amount = op->getOperand(1);
    if (isa<arith::AddIOp>(op) && loop.isDefinedOutsideOfLoop(next))
      std::swap(next, amount);
    if (!loop.isDefinedOutsideOfLoop(amount))
      return std::nullopt;
    increments.push_back({amount, isa<arith::SubIOp>(op)});
  }
  return increments;
}

std::optional<SmallVector<Increment>>
kiln::findIncrements(scf::ForOp loop, BlockArgument carried) {
  return findIncrements(loop, carried,
                        loop.getTiedLoopYieldedValue(carried)->get());
}

bool kiln::stepsEvenly(scf::ForOp loop, BlockArgument argument) {
  return argument == loop.getInductionVar() ||
         (!isa<TensorType>(argument.getType()) &&
          findIncrements(loop, argument));
}

uint64_t kiln::getMostTrips(scf::ForOp loop, const AddressAnalysis &analysis) {
  if (!hasPlainCounter(loop) || !isSafeStep(loop.getStep()))
    return UINT64_MAX;
  APInt low = analysis.getForm(loop.getLowerBound()).range.getSignedMin(),
        high = analysis.getForm(loop.getUpperBound()).range.getSignedMax();
  if (high.sle(low))
    return 0;
  return llvm::divideCeil((high - low).getZExtValue(),
                          uint64_t(*getConstantIntValue(loop.getStep())));
}

bool kiln::canGroupIterations(scf::ForOp loop, int64_t size) {
  // The step of a group must not overflow.
  constexpr int64_t largestStep = 1 << 26;
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  return hasPlainCounter(loop) && step > 0 && step <= largestStep / size;
}

bool kiln::hasPlainCounter(scf::ForOp loop) {
  Type type = loop.getInductionVar().getType();
  return !loop.getUnsignedCmp() && (type.isInteger(32) || type.isInteger(64));
}

bool kiln::isSafeStep(Value step) {
  int64_t constant = getConstantIntValue(step).value_or(0);
  return constant > 0 && llvm::isPowerOf2_64(constant);
}

Value kiln::getLoopEnd(scf::ForOp loop) {
  auto choice = loop.getUpperBound().getDefiningOp<arith::SelectOp>();
  return choice && isEqualConstantIntOrValue(choice.getFalseValue(),
                                             loop.getLowerBound())
             ? choice.getTrueValue()
             : loop.getUpperBound();
}
