//===- BarrierPlacement.cpp - Barriers where needed -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/BarrierPlacement.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace kiln::simt;
using namespace mlir;

namespace {

/// The accesses since the last barrier, each with the outermost loop that has
/// begun another iteration since.
using Pending = llvm::SetVector<std::pair<Operation *, Operation *>>;

class Placer {
public:
  explicit Placer(const BarrierPolicy &policy) : policy(policy) {}

  void visit(Region &region, Pending &pending);

private:
  void visit(Operation *op, Pending &pending);
  void visitBranches(Operation *op, Pending &pending);
  void visitLoop(Operation *loop, Pending &pending);

  /// Puts a barrier before `place` if `access` conflicts with a pending one.
  void separate(Operation *access, Operation *place, Pending &pending) const;
  SmallVector<Operation *> getAccessesIn(Operation *op) const;
  bool isBarrier(Operation *op) const {
    return isa<gpu::BarrierOp>(op) || policy.synchronizes(op);
  }

  const BarrierPolicy &policy;
  unsigned loopDepth = 0;
};

} // namespace

SmallVector<Operation *> Placer::getAccessesIn(Operation *op) const {
  SmallVector<Operation *> accesses;
  op->walk([&](Operation *nested) {
    if (policy.isAccess(nested))
      accesses.push_back(nested);
  });
  return accesses;
}

static void addBarrier(Operation *access, Operation *place, Pending &pending) {
  OpBuilder builder(place);
  gpu::BarrierOp::create(builder, access->getLoc());
  pending.clear();
}

void Placer::separate(Operation *access, Operation *place,
                      Pending &pending) const {
  auto onlyReads = [&](Operation *op) { return policy.onlyReads(op); };
  if (onlyReads(access) &&
      llvm::all_of(llvm::make_first_range(pending), onlyReads))
    return;
  if (pending.size() > policy.getMostPending() ||
      llvm::any_of(pending, [&](auto earlier) {
        return policy.conflicts(earlier.first, access, earlier.second);
      }))
    addBarrier(access, place, pending);
}

void Placer::visit(Region &region, Pending &pending) {
  // Where blocks branch freely, any access may have come before any block.
  Pending anything = pending;
  if (!region.empty() && !region.hasOneBlock())
    for (Operation *access : getAccessesIn(region.getParentOp()))
      anything.insert({access, region.getParentOp()});

  for (Block &block : region) {
    if (!block.isEntryBlock())
      pending = anything;
    for (Operation &op : block)
      visit(&op, pending);
  }
}

void Placer::visit(Operation *op, Pending &pending) {
  if (policy.isAccess(op)) {
    separate(op, op, pending);
    pending.insert({op, nullptr});
  } else if (isBarrier(op)) {
    pending.clear();
  } else if (isa<LoopLikeOpInterface>(op)) {
    visitLoop(op, pending);
  } else if (op->getNumRegions()) {
    visitBranches(op, pending);
  }
}

void Placer::visitBranches(Operation *op, Pending &pending) {
  // A barrier inside would leave the other branch's accesses pending.
  if (isa<scf::IfOp>(op) && pending.size() > policy.getMostPending())
    if (SmallVector<Operation *> accesses = getAccessesIn(op);
        !accesses.empty())
      addBarrier(accesses.front(), op, pending);

  Pending merged;
  for (Region &region : op->getRegions()) {
    Pending branch = pending;
    visit(region, branch);
    merged.set_union(branch);
  }
  pending = std::move(merged);
}

void Placer::visitLoop(Operation *loop, Pending &pending) {
  // Each level of nesting doubles the visits, so deep loops assume the worst.
  constexpr unsigned deepestRefinedLoop = 6;
  llvm::SaveAndRestore nested(loopDepth, loopDepth + 1);

  // One barrier before a loop is cheaper than one in each iteration.
  SmallVector<Operation *> accesses = getAccessesIn(loop);
  if (!loop->walk([&](Operation *op) {
             return isBarrier(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
           })
           .wasInterrupted())
    for (Operation *access : accesses)
      separate(access, loop, pending);

  // The loop may end after any of its regions, or before the first.
  auto iterate = [&](Pending current) {
    Pending exits;
    for (Region &region : loop->getRegions()) {
      visit(region, current);
      exits.set_union(current);
    }
    return exits;
  };
  if (loopDepth <= deepestRefinedLoop) {
    Pending afterFirst = iterate(pending);
    llvm::erase_if(accesses, [&](Operation *access) {
      return !llvm::is_contained(llvm::make_first_range(afterFirst), access);
    });
  }
  Pending entering = pending;
  for (Operation *access : accesses)
    entering.insert({access, loop});
  pending.set_union(iterate(entering));
}

void kiln::simt::placeBarriers(Region &body, const BarrierPolicy &policy) {
  Pending pending;
  Placer(policy).visit(body, pending);
}
