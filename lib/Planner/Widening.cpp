//===- Widening.cpp - How far a matmul's iterations grow ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Box.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"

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
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    factor = std::min<uint64_t>(factor, trips->getLimitedValue() / fewestTrips);
  int64_t room = std::min(pairedStageBytes, getSharedAllowance(chip, 2) /
                                                tuning::pipelines::enoughStages)
                 << (accumulators > mostAccumulators);
  return llvm::bit_floor<uint64_t>(std::min(factor, room / stageBytes));
}

static bool loadsOnlyBoxes(scf::ForOp loop) {
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  return llvm::all_of(loop.getOps<tt::LoadOp>(), [&](tt::LoadOp load) {
    return tt::getShape(load.getType()).size() == 2 &&
           (Box::find(load, 1, 0, analysis) || Box::find(load, 0, 1, analysis));
  });
}

std::optional<Variant> planner::widenMatmuls(tt::FuncOp kernel,
                                             std::optional<unsigned> factor) {
  auto findLoops = [&](tt::FuncOp in) {
    SmallVector<std::pair<scf::ForOp, int64_t>> loops;
    in.walk([&](scf::ForOp loop) {
      SmallVector<tt::DotOp> dots = findAccumulatingDots(loop);
      if (dots.empty())
        return;
      if (int64_t own = factor ? *factor : chooseWidening(loop, dots); own > 1)
        loops.emplace_back(loop, own);
    });
    return loops;
  };
  if (simt::getOccupancy(kernel) || findLoops(kernel).empty())
    return std::nullopt;

  Variant variant{clone(kernel), 1};
  for (auto [loop, own] : findLoops(*variant.kernel)) {
    std::optional<Expr> guard = llvm::expectedToOptional(widenDots(loop, own));
    if (!guard || !(factor || loadsOnlyBoxes(loop)))
      return std::nullopt;
    variant.guard = variant.guard && *guard;
    setInPlan(*variant.kernel, &Plan::widenDots, own);
  }
  return variant;
}
