//===- Reductions.cpp - Butterflies of shuffles as one reduction ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kiln;
using namespace kiln::visa;

namespace {
/// `value op shuffle(value, lane ^ mask)`.
struct ButterflyStep {
  Value *value;
  uint64_t mask;
  Opcode opcode;
};
} // namespace

static std::optional<Opcode> getCombiner(const Instruction &combination) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&combination)) {
    if (call->getIntrinsicID() == Intrinsic::maxnum)
      return Opcode::MAX;
    if (call->getIntrinsicID() == Intrinsic::minnum)
      return Opcode::MIN;
  }
  if (!combination.isCommutative() || !isa<BinaryOperator>(combination))
    return std::nullopt;
  StringRef name = combination.getOpcodeName();
  name.consume_front("f");
  return symbolizeOpcode(name);
}

static std::optional<ButterflyStep> matchStep(Value *result) {
  auto *combination = dyn_cast<Instruction>(result);
  if (!combination || result->getType()->getPrimitiveSizeInBits() != 32 ||
      result->getType()->isVectorTy() || !getCombiner(*combination))
    return std::nullopt;
  auto withoutCast = [](Value *value) {
    match(value, m_BitCast(m_Value(value)));
    return value;
  };
  for (unsigned side : {0, 1}) {
    ButterflyStep step{combination->getOperand(side), 0,
                       *getCombiner(*combination)};
    Value *partner = withoutCast(combination->getOperand(1 - side));
    Value *lane = nullptr;
    if (getBuiltin(partner) != Builtin::Shuffle)
      continue;
    auto *shuffle = cast<CallInst>(partner);
    if (shuffle->getParent() == combination->getParent() &&
        withoutCast(shuffle->getArgOperand(0)) == withoutCast(step.value) &&
        match(shuffle->getArgOperand(1),
              m_Xor(m_Value(lane), m_ConstantInt(step.mask))) &&
        getBuiltin(lane) == Builtin::LaneId)
      return step;
  }
  return std::nullopt;
}

void visa::recognizeReductions(Function &kernel) {
  for (Instruction &last : instructions(kernel)) {
    SmallVector<uint64_t, 4> masks;
    Value *value = &last;
    std::optional<Opcode> opcode = getCombiner(last);
    for (std::optional<ButterflyStep> step;
         masks.size() < Log2_32(laneCount) && (step = matchStep(value)) &&
         step->opcode == opcode;
         value = step->value)
      masks.push_back(step->mask);
    bool neighboursFirst = equal(masks, ArrayRef<uint64_t>{8, 4, 2, 1});
    if (!neighboursFirst && !equal(masks, ArrayRef<uint64_t>{1, 2, 4, 8}))
      continue;
    // Halves are cheaper to combine, but rounding makes the order matter.
    bool rounds = last.getType()->isFloatTy() && isa<BinaryOperator>(last);
    IRBuilder<> b(&last);
    last.replaceAllUsesWith(
        callReduce(b, value, *opcode, true, neighboursFirst && rounds));
  }
}
