//===- PipelineOrder.cpp - Cursors that need no count of their own --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each cursor takes uniform registers, of which a warp has few, and
// instructions in every iteration.
//
//===----------------------------------------------------------------------===//

#include "PipelineOrder.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static SmallVector<Operation *> getWaits(PipelineOp pipeline, Side side) {
  return llvm::filter_to_vector(pipeline->getUsers(), [&](Operation *op) {
    return side == Side::Consumers ? isa<ConsumerWaitOp>(op)
                                   : isa<TMALoadOp, ProducerAcquireOp>(op);
  });
}

static bool holdsAny(Operation *op, auto &&others) {
  return llvm::any_of(others,
                      [&](Operation *other) { return op->isAncestor(other); });
}

bool kiln::releasesAtOnce(PipelineOp pipeline) {
  SmallVector<Operation *> waits = getWaits(pipeline, Side::Consumers);
  auto isReleasedNext = [&](Operation *op) {
    do
      op = op->getNextNode();
    while (op && !holdsAny(op, pipeline->getUsers()));
    return isa_and_present<ConsumerReleaseOp>(op);
  };
  return llvm::all_of(waits, isReleasedNext) &&
         std::ssize(waits) == llvm::count_if(pipeline->getUsers(),
                                             llvm::IsaPred<ConsumerReleaseOp>);
}

/// Whether the waits for two pipelines come in pairs, one pair to a block, with
/// no other inside a pair.
static bool areInStep(PipelineOp a, PipelineOp b, Side side) {
  SmallVector<Operation *> ours = getWaits(a, side), theirs = getWaits(b, side);
  auto isPaired = [](Operation *wait, ArrayRef<Operation *> others) {
    auto isBeside = [&](Operation *other) {
      return other->getBlock() == wait->getBlock();
    };
    if (llvm::count_if(others, isBeside) != 1)
      return false;
    Operation *first = wait, *last = *llvm::find_if(others, isBeside);
    if (last->isBeforeInBlock(first))
      std::swap(first, last);
    return llvm::none_of(
        llvm::make_range(first->getIterator(), last->getIterator()),
        [&](Operation &op) {
          return op.getNumRegions() && holdsAny(&op, others);
        });
  };
  return a.getStages() == b.getStages() &&
         llvm::all_of(
             ours, [&](Operation *wait) { return isPaired(wait, theirs); }) &&
         llvm::all_of(theirs,
                      [&](Operation *wait) { return isPaired(wait, ours); });
}

PipelineOp kiln::findLeader(PipelineOp pipeline, Side side) {
  for (PipelineOp other : pipeline->getBlock()->getOps<PipelineOp>())
    if (other == pipeline ||
        (areInStep(other, pipeline, side) && findLeader(other, side) == other))
      return other;
  llvm_unreachable("an op is in its block");
}

bool kiln::endsStep(Operation *wait, PipelineOp pipeline, Side side) {
  PipelineOp leader = findLeader(pipeline, side);
  auto isLater = [&](Operation *op) {
    return op->getBlock() == wait->getBlock() && wait->isBeforeInBlock(op);
  };
  return llvm::none_of(pipeline->getBlock()->getOps<PipelineOp>(),
                       [&](PipelineOp other) {
                         return other != pipeline &&
                                llvm::any_of(getWaits(other, side), isLater) &&
                                findLeader(other, side) == leader;
                       });
}
