//===- Widening.cpp - How far the iterations of dot loops grow ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Assumptions.h"
#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Box.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::tiles;

/// TMA and wgmma are fastest on rows of the longest swizzle.
static int64_t chooseWidening(scf::ForOp loop, ArrayRef<tt::DotOp> dots) {
  const Chip &chip = *simt::getChip(loop);
  Plan plan = getPlan(loop);
  if (!chip.hasTMA || plan.transfer.value_or(Transfer::TMA) != Transfer::TMA ||
      plan.warps || getRequestedStages(loop))
    return 1;
  int64_t factor = depthBytes, stageBytes = 0, accumulators = 0;
  for (tt::DotOp dot : dots) {
    int64_t rows = dot.getType().getShape().front();
    if (rows < fewestRowsForTMA)
      return 1;
    factor = std::min(factor, depthBytes * rows / getBytes(dot.getA()));
    stageBytes += getBytes(dot.getA()) + getBytes(dot.getB());
    accumulators += countElements(dot);
  }
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (trips)
    factor = std::min<uint64_t>(factor, trips->getLimitedValue() / fewestTrips);
  int64_t room = std::min(pairedStageBytes, getSharedAllowance(chip, 2) /
                                                tuning::pipelines::enoughStages)
                 << (accumulators > mostAccumulators);
  // A loop that fits in one stage needs no pipeline.
  if (trips && trips->isPowerOf2() && trips->ule(room / stageBytes))
    return trips->getSExtValue();
  return llvm::bit_floor<uint64_t>(std::min(factor, room / stageBytes));
}

/// Wider scores take fewer waits and rescalings, and longer wgmmas.
static int64_t chooseChainWidening(scf::ForOp loop, ArrayRef<tt::DotOp> ends) {
  using namespace tuning::chains;
  const Chip &chip = *simt::getChip(loop);
  Plan plan = getPlan(loop);
  if (!chip.hasWarpgroupMMA || plan.warps || plan.transfer ||
      getRequestedStages(loop))
    return 1;
  // A warp has sixteen rows of each tile.
  int64_t sums = 0, scores = 0, stageBytes = 0, factor = widestScores,
          room = mostStageBytes;
  for (tt::DotOp dot : loop.getOps<tt::DotOp>()) {
    ArrayRef<int64_t> shape = dot.getType().getShape();
    if (shape.front() < fewestRowsForTMA)
      return 1;
    (llvm::is_contained(ends, dot) ? sums : scores) += shape.back() / 2;
  }
  for (tt::DotOp dot : ends) {
    ArrayRef<int64_t> shape = dot.getType().getShape();
    // One warpgroup needs a second block, which leaves it the registers for
    // twice as many columns, but half the shared memory.
    int64_t blocks = shape.front() > warpgroupRows ? 1 : 2,
            columns = shape.back() * blocks;
    room = std::min(room, mostStageBytes / blocks);
    factor =
        std::min(factor, std::clamp(columns, narrowestScores, widestScores) /
                             dot.getA().getType().getShape().back());
  }
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    stageBytes += getBytes(load);
  // Beside the scores are the operands that are made of them.
  return llvm::bit_floor<uint64_t>(std::max<int64_t>(
      1, std::min({factor, (tileRegisters - sums) * 2 / (3 * scores + !scores),
                   room / (stageBytes + !stageBytes)})));
}

static bool loadsOnlyBoxes(scf::ForOp loop) {
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  return llvm::all_of(loop.getOps<tt::LoadOp>(), [&](tt::LoadOp load) {
    return tt::getShape(load.getType()).size() == 2 &&
           (Box::find(load, 1, 0, analysis) || Box::find(load, 0, 1, analysis));
  });
}

namespace {
struct Widening {
  scf::ForOp loop;
  int64_t factor;
  bool isChain;
};
} // namespace

static SmallVector<Widening> findWidenings(tt::FuncOp kernel,
                                           std::optional<unsigned> requested) {
  SmallVector<Widening> widenings;
  kernel.walk([&](scf::ForOp loop) {
    auto add = [&](ArrayRef<tt::DotOp> dots, auto choose, bool isChain) {
      if (dots.empty())
        return;
      if (int64_t factor = requested ? *requested : choose(loop, dots);
          factor > 1)
        widenings.push_back({loop, factor, isChain});
    };
    add(findAccumulatingDots(loop), chooseWidening, /*isChain=*/false);
    add(findChainEnds(loop), chooseChainWidening, /*isChain=*/true);
  });
  return widenings;
}

std::optional<Variant> planner::widenLoops(tt::FuncOp kernel,
                                           std::optional<unsigned> requested) {
  if (simt::getOccupancy(kernel) || findWidenings(kernel, requested).empty())
    return std::nullopt;
  Variant variant{clone(kernel), 1};
  for (auto [loop, factor, isChain] :
       findWidenings(*variant.kernel, requested)) {
    // That bounds the iterations of a loop whose length the program's id gives.
    if (unsigned bits = tuning::variants::usualGridBits;
        isChain && !loop.getStep().getType().isInteger(32))
      variant.guard =
          variant.guard && assumeGridBits(*variant.kernel, {bits, bits, bits});
    llvm::Expected<Expr> guard =
        isChain ? widenChains(loop, factor) : widenDots(loop, factor);
    if (!guard) {
      addRemark(findFirstDot(kernel), "keeps the source's iterations: " +
                                          toString(guard.takeError()));
      return std::nullopt;
    }
    if (!requested && !isChain && !loadsOnlyBoxes(loop))
      return std::nullopt;
    variant.guard = variant.guard && *guard;
    setInPlan(*variant.kernel, &Plan::widenDots, factor);
  }
  eraseDeadOps(*variant.kernel);
  return variant;
}
