//===- Operands.cpp - Operands straight from their loads ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/SPIRV/Operands.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace {
/// Some bits of a value, from `offset` on.
struct Bits {
  Value *value;
  unsigned offset;
};
} // namespace

/// The same `width` bits, one step nearer to where they were made.
static std::optional<Bits> stepBack(Bits bits, unsigned width) {
  using namespace PatternMatch;
  auto [value, offset] = bits;
  unsigned size = value->getType()->getScalarSizeInBits();
  Value *source = nullptr, *element = nullptr;
  uint64_t index = 0;
  if (match(value, m_BitCast(m_Value(source))))
    return Bits{source, offset};
  if (match(value, m_ExtractElt(m_Value(source), m_ConstantInt(index))))
    return Bits{source, unsigned(index) * size + offset};
  if (width <= size &&
      match(value, m_InsertElt(m_Value(source), m_Value(element),
                               m_ConstantInt(index))))
    return index == offset / size ? Bits{element, offset % size}
                                  : Bits{source, offset};
  return std::nullopt;
}

/// The oldest value that has both halves of these bits side by side.
static Bits trace(Bits bits, unsigned width) {
  while (std::optional<Bits> earlier = stepBack(bits, width))
    bits = *earlier;
  if (width == 8 || !isa<InsertElementInst>(bits.value))
    return bits;
  Bits low = trace(bits, width / 2),
       high = trace({bits.value, bits.offset + width / 2}, width / 2);
  return low.value == high.value && low.offset % width == 0 &&
                 low.value->getType()->getPrimitiveSizeInBits() % width == 0 &&
                 high.offset == low.offset + width / 2
             ? low
             : bits;
}

static Value *rebuild(IRBuilderBase &b, Value *operand) {
  auto *type = cast<FixedVectorType>(operand->getType());
  unsigned width = type->getScalarSizeInBits();
  Value *result = PoisonValue::get(type);
  for (unsigned index : seq(type->getNumElements())) {
    auto [source, offset] = trace({operand, index * width}, width);
    unsigned count = source->getType()->getPrimitiveSizeInBits() / width;
    Value *element = nullptr;
    if (count == 1)
      element = b.CreateBitCast(source, type->getElementType());
    else
      element = b.CreateExtractElement(
          b.CreateBitCast(source,
                          FixedVectorType::get(type->getElementType(), count)),
          offset / width);
    result = b.CreateInsertElement(result, element, index);
  }
  return result;
}

void kiln::spirv::forwardOperands(Module &module) {
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !call->isConvergent())
        continue;
      IRBuilder<> b(call);
      for (Use &operand : call->args())
        if (isa<Instruction>(operand) && operand->getType()->isVectorTy() &&
            operand->getType()->isIntOrIntVectorTy() &&
            operand->getType()->getScalarSizeInBits() >= 8)
          operand = rebuild(b, operand);
    }
  }
}
