//===- PlanBlock.cpp - The size of a kernel's block -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Block.h"
#include "Limits.h"
#include "Promotion.h"
#include "Tuning.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Bundle/Inspect.h"
#include "kiln/Planner/Passes.h"
#include "kiln/Support/Walk.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANBLOCKPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// The most elements of a tile that so many `warps` hold in registers.
static int64_t getMostHeld(unsigned warps, const Chip &chip) {
  using namespace tuning::streaming;
  return std::min(mostHeld * warps * chip.subgroupSize,
                  mostHeldInLargestBlock * chip.maxBlockThreads);
}

/// Whether a loop of `kernel` only adds up tiles so large that their block
/// would run alone, and leave memory idle at each reduction.
static bool sumsHugeTiles(tt::FuncOp kernel) {
  using namespace tuning::streaming;
  auto isHuge = [](Value tile) {
    return countElements(tile) >= int64_t(mostPerThread * usualBlock);
  };
  auto loops = kernel.getOps<scf::ForOp>();
  if (!llvm::hasSingleElement(loops))
    return false;
  scf::ForOp loop = *loops.begin();
  return !containsOp(loop, writesThrough) &&
         !containsOp<tt::GatherOp, tt::ReshapeOp, tt::TransOp>(loop) &&
         llvm::hasSingleElement(loop.getOps<tt::ReduceOp>()) &&
         llvm::any_of(loop.getOps<tt::LoadOp>(), isHuge) &&
         llvm::none_of(loop.getResults(), isTile);
}

/// The one place that chooses the warps of a kernel whose plan leaves them
/// open.
static void planBlock(tt::FuncOp kernel, const Chip &chip) {
  AddressAnalysis analysis(kernel);
  // Half of what a plan allows is for layout conversions.
  limitScratch(kernel, getPlan(kernel).sharedBytes.value_or(UINT_MAX) / 2);
  planAlignment(kernel, analysis);
  std::optional<unsigned> rowThreads = planPromotion(kernel, analysis);

  Plan plan = getPlan(kernel);
  unsigned most = plan.warps.value_or(getMostWarps(kernel));
  bool isHuge = findLargestTile(kernel) > getMostHeld(most, chip);
  MmaSelector dots(kernel, most);
  BlockSize size{most};
  if (!dots.getDots().empty())
    size = chooseTensorCoreBlock(kernel, dots, analysis);
  else if (rowThreads && !plan.warps && !isHuge)
    size.warps = std::min(*rowThreads / chip.subgroupSize, most);
  else if (!plan.warps && !plan.stripAbove && sumsHugeTiles(kernel)) {
    using namespace tuning::streaming;
    size.warps =
        std::min<unsigned>(usualCombiningBlock / chip.subgroupSize, most);
    plan.stripAbove = plan.stripTo = usualCombiningBlock * combiningPerThread;
  } else if (!plan.warps && !isHuge)
    size = chooseStreamingBlock(kernel, analysis);

  // In these cases the tiles did not decide the block's size, so they follow
  // it.
  plan.widen |= plan.warps || rowThreads || isHuge;
  plan.warps = size.warps;
  unsigned threads = size.warps * chip.subgroupSize;
  if (plan.blocks)
    size.blocks = std::min(
        *plan.blocks,
        std::max(estimateOccupancy(chip, threads, 0, 0).blocksPerCU, 1U));
  plan.blocks = size.blocks;
  if (isHuge && !plan.stripAbove)
    plan.stripAbove = getMostHeld(most, chip);
  if (plan.stripAbove && !plan.stripTo)
    plan.stripTo = tuning::streaming::stripPerThread * threads;
  setPlan(kernel, plan);
  planDotOperands(kernel, size.warps);
}

namespace {
struct PlanBlock : planner::impl::PlanBlockPassBase<PlanBlock> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();
    std::optional<unsigned> given = getPlan(kernel).warps;
    if (unsigned most = chip->maxBlockThreads / chip->subgroupSize;
        given > most) {
      kernel.emitError("cannot run with ")
          << *given << " warps: a block on " << chip->name << " has at most "
          << most;
      return signalPassFailure();
    }
    planBlock(kernel, *chip);
  }
};
} // namespace
