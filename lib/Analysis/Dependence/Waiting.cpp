//===- Waiting.cpp - Programs that wait for each other --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/Waiting.h"

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Channel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;

/// Whether `op` is meant to see what other programs write while this one runs.
static bool isPoll(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tt::AtomicRMWOp, tt::AtomicCASOp>([](auto) { return true; })
      .Case([](tt::LoadOp load) {
        return load.getIsVolatile() || load.getCache() == tt::CacheModifier::CV;
      })
      .Case<tt::ElementwiseInlineAsmOp, tt::ExternElementwiseOp>(
          [](Operation *opaque) { return !isMemoryEffectFree(opaque); })
      .Default(false);
}

namespace {
/// Follows values through one loop, and from each iteration to the next.
class LoopFlow {
public:
  explicit LoopFlow(Operation *loop);

  /// The values that depend on `sources`: through data, control flow or memory.
  llvm::SetVector<Value> findDependents(ValueRange sources) const;

private:
  Operation *loop;
  /// What control flow makes of the operands that it hands on.
  DenseMap<OpOperand *, SmallVector<Value, 2>> targets;
  SmallVector<Value> loaded;
  /// The ops that write memory, and those around them.
  DenseSet<Operation *> writers;
};
} // namespace

LoopFlow::LoopFlow(Operation *loop) : loop(loop) {
  loop->walk([&](Operation *op) {
    for (const Channel &channel : getChannels(op))
      for (OpOperand *source : channel.sources)
        targets[source] = channel.targets;
    if (auto load = dyn_cast<tt::LoadOp>(op))
      loaded.push_back(load);
    if (isa<tt::StoreOp>(op) || writers.contains(op))
      writers.insert_range(std::array{op, op->getParentOp()});
  });
}

llvm::SetVector<Value> LoopFlow::findDependents(ValueRange sources) const {
  llvm::SetVector<Value> dependents(llvm::from_range, sources);
  bool hasReachedMemory = false;
  for (size_t next = 0; next < dependents.size(); ++next) {
    for (OpOperand &use : dependents[next].getUses()) {
      Operation *user = use.getOwner();
      if (!loop->isProperAncestor(user))
        continue;
      if (auto found = targets.find(&use); found != targets.end()) {
        dependents.insert_range(found->second);
        continue;
      }
      // A condition, a bound or a combiner's result decides all that its op
      // yields and stores.
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      dependents.insert_range(user->getResults());
      if (writers.contains(user) && !std::exchange(hasReachedMemory, true))
        dependents.insert_range(loaded);
    }
  }
  return dependents;
}

/// Whether one of `values` decides if `poll` runs in an iteration of `loop`.
static bool isGuardedBy(Operation *poll, const llvm::SetVector<Value> &values,
                        Operation *loop) {
  for (Operation *op = poll->getParentOp(); op != loop; op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op);
        branch && values.contains(branch.getCondition()))
      return true;
  return values.contains(getAccessMask(poll));
}

/// The constant that `op` writes, if it is a store, an exchange or a swap.
static std::optional<int64_t> getWrittenConstant(Operation *op) {
  Value written =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case([](tt::StoreOp store) { return store.getValue(); })
          .Case([](tt::AtomicCASOp swap) { return swap.getDesired(); })
          .Case([](tt::AtomicRMWOp atomic) {
            return atomic.getKind() == tt::AtomicKind::Exch ? atomic.getValue()
                                                            : Value();
          })
          .Default(Value());
  return written ? getConstantIntValue(written) : std::nullopt;
}

/// Whether `poll` takes a lock that the program gives back after `loop`, and
/// only then. Its holder is running, so the wait needs no resident grid.
static bool takesLock(Operation *poll, Operation *loop) {
  auto swap = dyn_cast<tt::AtomicCASOp>(poll);
  std::optional<int64_t> free =
      swap ? getConstantIntValue(swap.getExpected()) : std::nullopt;
  if (!free || getWrittenConstant(swap).value_or(*free) == *free)
    return false;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  AddressAnalysis addresses(kernel);
  SmallVector<Operation *> writes;
  kernel.walk([&](Operation *op) {
    if (op != poll && writesThrough(op) &&
        addresses.getForm(getAccessedPointers(op)).base ==
            addresses.getForm(swap.getPtr()).base)
      writes.push_back(op);
  });
  return !writes.empty() && llvm::all_of(writes, [&](Operation *write) {
    return write->getBlock() == loop->getBlock() &&
           loop->isBeforeInBlock(write) && getWrittenConstant(write) == free;
  });
}

static bool spins(Operation *loop) {
  SmallVector<Value> polled;
  loop->walk([&](Operation *op) {
    if (isPoll(op) && !op->use_empty() &&
        !takesLock(op, op->getParentOfType<LoopLikeOpInterface>()))
      llvm::append_range(polled, op->getResults());
  });
  if (polled.empty())
    return false;

  LoopFlow flow(loop);
  llvm::SetVector<Value> dependents = flow.findDependents(polled);
  if (auto open = dyn_cast<scf::WhileOp>(loop))
    return dependents.contains(open.getConditionOp().getCondition());

  // A counted loop spins if what it has seen lets later iterations stop
  // polling.
  SmallVector<Value> carried;
  llvm::copy_if(cast<scf::ForOp>(loop).getRegionIterArgs(),
                std::back_inserter(carried),
                [&](Value value) { return dependents.contains(value); });
  dependents = flow.findDependents(carried);
  return llvm::any_of(polled, [&](Value value) {
    return isGuardedBy(value.getDefiningOp(), dependents, loop);
  });
}

Operation *kiln::findSpinLoop(tt::FuncOp kernel) {
  Operation *found = nullptr;
  kernel.walk([&](Operation *op) {
    if (!found && isa<scf::ForOp, scf::WhileOp>(op) && spins(op))
      found = op;
  });
  return found;
}
