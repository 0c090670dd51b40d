//===- Pressure.cpp - Fitting a kernel into the registers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// SIMT IR computes each op for all of a lane's elements before the next, and
// LLVM hoists whatever it can out of loops. Where that keeps more values than
// there are registers, this undoes some of both. Elsewhere the order stays,
// since it starts loads early.
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"
#include "Uniformity.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

/// Of 128. The rest is for the thread's header, for messages, and for the steps
/// of one instruction.
static constexpr int budget = 96 * registerBytes;

namespace {
/// The bytes of registers that values take.
class Demand {
public:
  explicit Demand(Function &function);

  int getBytes(const Value *value) const;
  bool isLiveOut(const Value *value, const BasicBlock *block) const {
    return liveOut.at(block).contains(value);
  }
  /// The most at any point of `block`, with its instructions in `order`.
  int getPeak(const BasicBlock &block, ArrayRef<Instruction *> order) const;

  ValueSet varying;

private:
  const DataLayout &layout;
  DenseMap<const BasicBlock *, ValueSet> liveOut;
};
} // namespace

Demand::Demand(Function &function)
    : varying(findVaryingValues(function)), layout(function.getDataLayout()) {
  for (BasicBlock &block : function)
    liveOut[&block];
  for (Instruction &value : instructions(function)) {
    SmallVector<BasicBlock *> ends;
    for (Use &use : value.uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (auto *phi = dyn_cast<PHINode>(user))
        ends.push_back(phi->getIncomingBlock(use));
      else if (user->getParent() != value.getParent())
        append_range(ends, predecessors(user->getParent()));
    }
    while (!ends.empty())
      if (BasicBlock *block = ends.pop_back_val();
          liveOut[block].insert(&value).second && block != value.getParent())
        append_range(ends, predecessors(block));
  }
}

int Demand::getBytes(const Value *value) const {
  if (!isa<Instruction>(value) || !value->getType()->isSized())
    return 0;
  // There are few predicates, and the others wait in registers.
  if (value->getType()->isIntegerTy(1))
    return registerBytes / 8;
  auto bytes = static_cast<int>(
      layout.getTypeStoreSize(value->getType()).getKnownMinValue());
  return varying.contains(value) ? int{laneCount} * bytes : bytes;
}

int Demand::getPeak(const BasicBlock &block,
                    ArrayRef<Instruction *> order) const {
  ValueSet live = liveOut.at(&block);
  int bytes = 0;
  for (const Value *value : live)
    bytes += getBytes(value);
  int peak = bytes;
  for (Instruction *instruction : reverse(order)) {
    bytes -= live.erase(instruction) ? getBytes(instruction) : 0;
    for (Value *operand : instruction->operand_values())
      bytes += live.insert(operand).second ? getBytes(operand) : 0;
    peak = std::max(peak, bytes);
  }
  return peak;
}

/// The instructions between the phis and the terminator.
static SmallVector<Instruction *> getBody(BasicBlock &block) {
  return to_vector(make_pointer_range(make_range(
      block.getFirstNonPHIIt(), block.getTerminator()->getIterator())));
}

//===----------------------------------------------------------------------===//
// Computing again
//===----------------------------------------------------------------------===//

/// The one varying operand of a cheap instruction on integers; else null.
static Instruction *getVaryingInput(Instruction &value,
                                    const ValueSet &varying) {
  auto inputs = make_filter_range(value.operand_values(), [&](Value *operand) {
    return varying.contains(operand);
  });
  bool isCheap = isa<BinaryOperator, CastInst>(value) &&
                 value.getType()->isIntOrPtrTy() &&
                 value.getOperand(0)->getType()->isIntOrPtrTy();
  return isCheap && hasSingleElement(inputs)
             ? cast<Instruction>(*inputs.begin())
             : nullptr;
}

/// Where many values are each a few steps from one, such as the indices of a
/// lane's elements, keeps only that one for the blocks that use them.
static void rematerialize(Function &function, const Demand &demand) {
  constexpr unsigned maxSteps = 4, leastFamily = 3;
  for (BasicBlock &block : function) {
    auto isOutside = [&](Value *value) {
      return demand.varying.contains(value) &&
             cast<Instruction>(value)->getParent() != &block;
    };
    // Each value that the block uses, and then those that it comes from.
    MapVector<Value *, SmallVector<Instruction *, maxSteps + 1>> chains;
    DenseMap<Instruction *, unsigned> descendants;
    SmallVector<Instruction *> body = getBody(block);
    for (Instruction *user : body) {
      for (Value *operand :
           make_filter_range(user->operand_values(), isOutside)) {
        auto &chain = chains[operand];
        if (!chain.empty())
          continue;
        for (auto *step = cast<Instruction>(operand);
             step && chain.size() <= maxSteps;
             step = getVaryingInput(*step, demand.varying))
          ++descendants[chain.emplace_back(step)];
      }
    }

    DenseMap<Value *, Instruction *> copies;
    for (Instruction *user : body) {
      for (Use &use : user->operands()) {
        ArrayRef<Instruction *> chain;
        if (auto *found = chains.find(use); found != chains.end())
          chain = found->second;
        const auto *shared = find_if(chain, [&](Instruction *step) {
          return descendants[step] >= leastFamily;
        });
        if (shared == chain.end())
          continue;
        for (const auto *step = shared; step-- != chain.begin();) {
          if (copies.contains(*step))
            continue;
          Instruction *copy = copies[*step] = (*step)->clone();
          copy->insertBefore(user->getIterator());
          if (step + 1 != shared)
            copy->replaceUsesOfWith(step[1], copies[step[1]]);
        }
        if (shared != chain.begin())
          use.set(copies[use]);
      }
    }
  }
  for (BasicBlock *block : post_order(&function))
    for (Instruction &value : make_early_inc_range(reverse(*block)))
      if (value.use_empty() && isa<BinaryOperator, CastInst>(value))
        value.eraseFromParent();
}

//===----------------------------------------------------------------------===//
// Scheduling
//===----------------------------------------------------------------------===//

/// Whether `instruction` only moves values, or steps an index.
static bool isPlumbing(const Instruction &instruction) {
  return isa<CastInst, GetElementPtrInst, ExtractElementInst, InsertElementInst,
             ShuffleVectorInst>(instruction) ||
         (isa<BinaryOperator>(instruction) &&
          isa<ConstantInt>(instruction.getOperand(1)));
}

namespace {
/// What waits until it is needed, besides reads.
enum class Delay : uint8_t {
  /// Whatever takes more registers than it frees. This finishes one element of
  /// a tile before the next.
  Growth,
  /// Only plumbing. This keeps chains that share their inputs in step.
  Plumbing,
};

/// Puts instructions off, and runs those that free registers as soon as it can.
/// Writes stay in order, and reads between the same writes.
class Scheduler {
public:
  Scheduler(BasicBlock &block, const Demand &demand)
      : block(block), demand(demand) {}

  SmallVector<Instruction *> run(ArrayRef<Instruction *> body, Delay delay);

private:
  bool isPending(Value *value) const { return pending.contains(value); }
  bool paysOff(Instruction &instruction) const;
  void append(Instruction *instruction);
  void require(Instruction *instruction);

  BasicBlock &block;
  const Demand &demand;
  ValueSet pending;
  /// How many uses each value has in pending instructions.
  DenseMap<Value *, unsigned> usesLeft;
  SmallVector<Instruction *> order;
};
} // namespace

bool Scheduler::paysOff(Instruction &instruction) const {
  // A vector's elements stay where they are.
  if (isa<ExtractElementInst>(instruction))
    return !isPending(instruction.getOperand(0));
  int freed = 0;
  SmallPtrSet<Value *, 4> seen;
  for (Value *operand : instruction.operand_values())
    if (seen.insert(operand).second && !isPending(operand) &&
        !demand.isLiveOut(operand, &block) &&
        usesLeft.at(operand) == count(instruction.operand_values(), operand))
      freed += demand.getBytes(operand);
  return freed >= demand.getBytes(&instruction);
}

/// Appends a ready instruction, and those that then become worth running.
void Scheduler::append(Instruction *instruction) {
  for (SmallVector<Instruction *> ready = {instruction}; !ready.empty();) {
    Instruction *next = ready.pop_back_val();
    if (!pending.erase(next))
      continue;
    order.push_back(next);
    SmallVector<Value *> changed = {next};
    for (Value *operand : next->operand_values())
      if (--usesLeft[operand] == 1 && isa<Instruction>(operand))
        changed.push_back(operand);
    for (Value *value : changed)
      for (User *user : value->users())
        if (auto *other = cast<Instruction>(user);
            isPending(other) && !other->mayReadOrWriteMemory() &&
            none_of(other->operand_values(),
                    [&](Value *operand) { return isPending(operand); }) &&
            paysOff(*other))
          ready.push_back(other);
  }
}

void Scheduler::require(Instruction *instruction) {
  for (SmallVector<Instruction *> path = {instruction}; !path.empty();) {
    auto operands = path.back()->operand_values();
    auto missing =
        find_if(operands, [&](Value *value) { return isPending(value); });
    if (missing == operands.end())
      append(path.pop_back_val());
    else
      path.push_back(cast<Instruction>(*missing));
  }
}

SmallVector<Instruction *> Scheduler::run(ArrayRef<Instruction *> body,
                                          Delay delay) {
  pending.insert_range(body);
  for (Instruction *instruction : body)
    for (Value *operand : instruction->operand_values())
      ++usesLeft[operand];
  auto requireEach = [&](auto &&instructions) {
    for (Instruction *instruction : instructions)
      require(instruction);
  };

  SmallVector<Instruction *> reads;
  for (Instruction *instruction : body) {
    if (instruction->mayWriteToMemory()) {
      for (Value *operand : instruction->operand_values())
        if (isPending(operand))
          require(cast<Instruction>(operand));
      requireEach(std::exchange(reads, {}));
      require(instruction);
    } else if (instruction->mayReadFromMemory()) {
      reads.push_back(instruction);
    } else if (isPending(instruction) &&
               (delay == Delay::Growth ? paysOff(*instruction)
                                       : !isPlumbing(*instruction))) {
      require(instruction);
    }
  }
  requireEach(body);
  return std::move(order);
}

void visa::relievePressure(Function &kernel) {
  if (Demand demand(kernel); any_of(kernel, [&](BasicBlock &block) {
        return demand.getPeak(block, getBody(block)) > budget;
      }))
    rematerialize(kernel, demand);
  else
    return;

  Demand demand(kernel);
  for (BasicBlock &block : kernel) {
    SmallVector<Instruction *> body = getBody(block);
    int peak = demand.getPeak(block, body);
    for (Delay delay : {Delay::Growth, Delay::Plumbing}) {
      if (peak <= budget)
        break;
      SmallVector<Instruction *> order =
          Scheduler(block, demand).run(body, delay);
      if (int lower = demand.getPeak(block, order); lower < peak) {
        peak = lower;
        for (Instruction *instruction : order)
          instruction->moveBefore(block.getTerminator()->getIterator());
      }
    }
  }
}
