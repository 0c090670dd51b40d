//===- LoadsInFlight.cpp - Bound the masked loads in flight ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoadsInFlight.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

static uint64_t getBits(const Value &value) {
  return value.getType()->getPrimitiveSizeInBits();
}

/// The registers that a masked load fills; zero for any other instruction.
static uint64_t countLoadedRegisters(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::masked_load)
    return 0;
  return divideCeil(getBits(instruction), 32);
}

/// Whether assembly can take `value` in one vector register, or in a pair.
static bool fitsOperand(const Value &value) {
  return value.getType()->getScalarSizeInBits() >= 16 &&
         is_contained({16, 32, 64}, getBits(value));
}

/// An empty statement with side effects cannot sink, nor can what it uses.
static void pin(Instruction &value) {
  IRBuilder<> b(value.getNextNode());
  auto *type =
      FunctionType::get(b.getVoidTy(), value.getType(), /*isVarArg=*/false);
  b.CreateCall(InlineAsm::get(type, "", "v", /*hasSideEffects=*/true), &value);
}

namespace {
/// Consecutive masked loads, and what is computed from them in between.
class Batch {
public:
  uint64_t getRegisters() const { return registers; }
  bool contains(const Value *value) const { return derived.contains(value); }
  void add(Instruction &instruction);
  /// Pins the values that combine several loads and that later code needs.
  void pinResults() const;

private:
  uint64_t registers = 0;
  SmallPtrSet<const Value *, 32> derived;
  SetVector<Instruction *> combined;
};
} // namespace

void Batch::add(Instruction &instruction) {
  if (uint64_t loaded = countLoadedRegisters(instruction)) {
    registers += loaded;
    derived.insert(&instruction);
    return;
  }
  if (instruction.mayHaveSideEffects() || instruction.isTerminator())
    return;
  SmallPtrSet<Value *, 4> sources(
      from_range,
      make_filter_range(instruction.operand_values(),
                        [&](Value *value) { return contains(value); }));
  if (sources.empty())
    return;
  derived.insert(&instruction);
  // Pinning what one load alone gives would free no register.
  if (isa<BinaryOperator, SelectInst, IntrinsicInst>(instruction) &&
      (sources.size() > 1 ||
       combined.contains(dyn_cast<Instruction>(*sources.begin()))))
    combined.insert(&instruction);
}

void Batch::pinResults() const {
  for (Instruction *value : combined)
    if (fitsOperand(*value) && any_of(value->users(), [&](User *user) {
          return !combined.contains(cast<Instruction>(user));
        }))
      pin(*value);
}

void kiln::amdgpu::limitLoadsInFlight(Function &function) {
  constexpr uint64_t allRegisters = 512, batchRegisters = 128;
  // LLVM's own order is best as long as it might fit.
  if (sum_of(map_range(instructions(function), countLoadedRegisters)) <=
      allRegisters)
    return;
  Batch batch;
  for (Instruction &instruction : instructions(function)) {
    if (countLoadedRegisters(instruction) &&
        batch.getRegisters() >= batchRegisters)
      std::exchange(batch, {}).pinResults();
    // Code that stores its results as it goes keeps few of them live.
    if (auto *store = dyn_cast<StoreInst>(&instruction);
        store && batch.contains(store->getValueOperand()))
      batch = {};
    batch.add(instruction);
  }
}
