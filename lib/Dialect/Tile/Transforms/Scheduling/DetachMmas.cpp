//===- DetachMmas.cpp - MMAs that run beside the work of their block ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

namespace kiln::tile {
#define GEN_PASS_DEF_DETACHMMASPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static bool isWgmma(Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  return mma && mma.getInstruction().isAsync &&
         !mma.getInstruction().usesTensorMemory;
}

/// Whether `op` leaves alone the shared memory that a running MMA reads, and
/// needs none of its own.
static bool mayRunBeside(Operation *op) {
  // Each load of a loop has a pipeline of its own. Elsewhere the producer may
  // need a stage back to fill the one waited for.
  if (isa<ConsumerWaitOp>(op))
    return getInnermostLoop(op);
  return isWgmma(op) ||
         isa<ReadOp, tt::LoadOp, ConsumerReleaseOp, simt::SubgroupBarrierOp>(
             op) ||
         (isMemoryEffectFree(op) && !op->getNumRegions() &&
          !isa<ConvertLayoutOp, MmaOp>(op) &&
          !op->hasTrait<OpTrait::IsTerminator>());
}

/// Collects `op` after the views and waits that it needs, as far as they follow
/// `first`. Fails if it needs other ops there.
static bool findMovable(Operation *op, Operation *first,
                        llvm::SetVector<Operation *> &ops) {
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && source->getBlock() == first->getBlock() &&
        (isa<MmaOp>(source) || first->isBeforeInBlock(source)) &&
        (!isa<ViewOp, ConsumerWaitOp, arith::ConstantOp>(source) ||
         !findMovable(source, first, ops)))
      return false;
  ops.insert(op);
  return true;
}

/// Starts `mma` right after `first`, unless that would cost a block or a spill.
static bool hoist(MmaOp mma, MmaOp first) {
  llvm::SetVector<Operation *> ops;
  if (!findMovable(mma, first, ops))
    return false;
  auto kernel = mma->getParentOfType<tt::FuncOp>();
  unsigned allowed = getRegisterAllowance(kernel);
  auto places =
      llvm::map_to_vector(ops, [](Operation *op) { return op->getNextNode(); });
  for (Operation *op : llvm::reverse(ops))
    op->moveAfter(first);
  if (estimateRegisters(kernel, *getPlan(kernel).warps) <= allowed)
    return true;
  for (auto [op, place] : llvm::reverse(llvm::zip_equal(ops, places)))
    op->moveBefore(place);
  return false;
}

namespace {
/// The MMAs of a block that have started, and whose results are not yet ready.
class Flight {
public:
  void visit(Operation *op);

private:
  /// Waits before `place` for the MMA that was issued as `number`, and for all
  /// others but the last `pending`.
  void land(size_t number, size_t pending, Operation *place);

  struct Member {
    MmaOp mma;
    /// Those of its operands, which must wait until it has finished.
    SmallVector<ConsumerReleaseOp> releases = {};
    bool needsWait = true;
  };
  SmallVector<Member, 0> members;
  /// So many of the first have finished.
  size_t finished = 0;
};
} // namespace

void Flight::land(size_t number, size_t pending, Operation *place) {
  Member &member = members[number];
  if (!std::exchange(member.needsWait, false))
    return;
  TileBuilder b(place);
  member.mma.setInFlight(true);
  auto wait = WaitMmaOp::create(b, member.mma.getLoc(), member.mma.getType(),
                                pending, member.mma);
  member.mma.getResult().replaceAllUsesExcept(wait, wait);
  for (; finished <= number; ++finished)
    for (ConsumerReleaseOp release : members[finished].releases)
      release->moveBefore(place);
}

static bool readsFrom(MmaOp mma, Value pipeline) {
  return llvm::any_of(mma->getOperands(), [&](Value operand) {
    auto wait = getViewed(operand).getDefiningOp<ConsumerWaitOp>();
    return wait && wait.getPipeline() == pipeline;
  });
}

void Flight::visit(Operation *op) {
  auto next = dyn_cast<MmaOp>(op);
  bool isBeside = mayRunBeside(op);
  for (auto [number, member] : llvm::enumerate(members)) {
    MmaOp mma = member.mma;
    // An instruction may add to the accumulator of one like it.
    if (isBeside && next && next.getC() == mma && mma->hasOneUse() &&
        next.getShape() == mma.getShape()) {
      mma.setInFlight(true);
      member.needsWait = false;
    } else if (!isBeside ||
               llvm::is_contained(op->getOperands(), mma.getResult())) {
      land(number, isBeside ? members.size() - 1 - number : 0, op);
    }
  }
  if (!isBeside)
    *this = {};
  if (isWgmma(op))
    members.push_back({next});
  if (auto release = dyn_cast<ConsumerReleaseOp>(op))
    for (Member &member : llvm::reverse(llvm::drop_begin(members, finished)))
      if (readsFrom(member.mma, release.getPipeline()))
        return member.releases.push_back(release);
}

static void detachMmas(Block &block) {
  auto mmas = llvm::to_vector(block.getOps<MmaOp>());
  if (!llvm::hasNItemsOrMore(llvm::make_filter_range(mmas, isWgmma), 2) ||
      llvm::any_of(mmas, std::mem_fn(&MmaOp::getInFlight)))
    return;
  MmaOp first;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
    if (!mayRunBeside(op))
      first = nullptr;
    else if (auto mma = dyn_cast<MmaOp>(op);
             mma && (!first || hoist(mma, first)))
      first = mma;
  Flight flight;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
    flight.visit(op);
}

namespace {
struct DetachMmas : tile::impl::DetachMmasPassBase<DetachMmas> {
  void runOnOperation() override {
    if (failed(requireLayouts(getOperation())))
      return signalPassFailure();
    getOperation().walk([](Block *block) { detachMmas(*block); });
  }
};
} // namespace
