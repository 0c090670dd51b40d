//===- SmallGrids.cpp - Launches that leave compute units idle ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SmallGrids.h"
#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::smallGrids;

/// Whether the usual plan for `dot` counts on further blocks to hide its loads.
static bool needsCompany(tt::DotOp dot) {
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  if (!loop || loop.getStaticTripCount())
    return false;
  bool stores = !loop.getOps<tt::StoreOp>().empty();
  if (!llvm::hasSingleElement(loop.getOps<tt::DotOp>()))
    return stores;
  // A producer warp would serve any other.
  if (dot.getType().getShape().drop_back().back() >=
      tuning::tiles::fewestRowsForTMA)
    return stores &&
           !(getOperandLoad(dot.getA()) && getOperandLoad(dot.getB()));
  return stores || countElements(dot) < smallDotElements;
}

/// Whether `kernel` is a plain matmul whose loop may be long.
static bool isLongMatmul(tt::FuncOp kernel) {
  auto loops = kernel.getOps<scf::ForOp>();
  return llvm::hasSingleElement(loops) &&
         !isShorter(*loops.begin(), tuning::tiles::fewestTrips + 1) &&
         !findAccumulatingDots(*loops.begin()).empty();
}

/// A pair of blocks takes each program of a `matmul`, if half its loop takes
/// longer than it does to exchange the sums.
static std::optional<Variant> shareLoop(tt::FuncOp matmul) {
  scf::ForOp loop = *matmul.getOps<scf::ForOp>().begin();
  int64_t loaded = 0, exchanged = 0;
  for (tt::DotOp dot : findAccumulatingDots(loop)) {
    loaded += getBytes(dot.getA()) + getBytes(dot.getB());
    exchanged += getBytes(dot);
  }
  if (!loaded)
    return std::nullopt;
  int64_t trips = (fewestSharedBytes + loadedPerExchanged * exchanged) / loaded;
  if (isShorter(loop, trips))
    return std::nullopt;
  return llvm::expectedToOptional(cluster(matmul, clusterBlocks, trips));
}

/// The launches in which a deep pipeline gains more than further blocks do.
static Expr findLoneGrids(tt::FuncOp kernel, bool isLatencyBound) {
  // Two blocks with the usual stages would keep too little in flight.
  if (containsOp<scf::ForOp>(kernel, isPacedByStores))
    return fitsWaves(kernel, 2);
  if (isLatencyBound || !simt::getChip(kernel)->hasWarpgroupMMA ||
      countElements(findFirstDot(kernel)->getResult(0)) <=
          tuning::tiles::smallAccumulators)
    return fitsWaves(kernel, 1);
  // The usual plan runs blocks in pairs, with too few stages for a last one.
  Expr waves = Expr::ceilDiv(simt::countBlocks(kernel), Expr::units());
  return fitsWaves(kernel, mostOddWaves) && Expr::eq(waves % 2, 1);
}

/// Each block gets a deep pipeline. Two share a matmul's loop, if there are
/// compute units for both.
static SmallVector<Variant> serveDots(tt::FuncOp kernel,
                                      const std::optional<Variant> &wider,
                                      const Plan &request, bool mayRetile) {
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  SmallVector<Variant> variants;
  if (!chip.hasAsyncCopy || plan.blocks || plan.stages || plan.transfer)
    return variants;
  bool isMatmul = mayRetile && chip.hasTMA && !plan.cluster &&
                  !plan.multicast && isLongMatmul(kernel);
  bool isLatencyBound = containsOp<tt::DotOp>(kernel, needsCompany);
  if (!isMatmul && !isLatencyBound)
    return variants;

  Variant alone = isMatmul && wider
                      ? Variant{clone(*wider->kernel), wider->guard}
                      : Variant{clone(kernel), 1};
  setInPlan(*alone.kernel, &Plan::alone, true);
  if (isMatmul && chip.hasWarpgroupMMA && !request.cluster) {
    if (std::optional<Variant> pair = shareLoop(*alone.kernel)) {
      pair->guard = fitsWaves(*pair->kernel, 1) && alone.guard && pair->guard;
      variants.push_back(std::move(*pair));
    }
  }
  alone.guard = findLoneGrids(kernel, isLatencyBound) && alone.guard;
  variants.push_back(std::move(alone));
  return variants;
}

/// A block that walks down a few columns gets all registers, and the most
/// threads unless that makes its loads narrower.
static std::optional<Variant> serveColumns(tt::FuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  unsigned warps = chip.maxBlockThreads / chip.subgroupSize;
  Plan plan = getPlan(kernel);
  if (plan.warps || warps > mostWarps)
    return std::nullopt;
  std::optional<AddressAnalysis> analysis;
  bool gains = false;
  kernel.walk([&](tt::LoadOp load) {
    if (!getLoop(load) || !onlyReads(*load->getBlock()) ||
        countElements(load) < elementsPerThread * chip.maxBlockThreads)
      return;
    Access access(load.getPtr(),
                  analysis ? *analysis : analysis.emplace(kernel));
    if (!access.isContinuedByNextProgram())
      return;
    if (1 << access.getVector(chip.maxAccessBytes).size() <= elementsPerThread)
      plan.warps = warps;
    gains |= plan.warps ||
             (chip.hasAsyncCopy && walksDownColumns(getLoop(load), *analysis));
  });
  if (!gains)
    return std::nullopt;
  // The assembler would save registers for a second block that never comes.
  plan.blocks = plan.blocks.value_or(1);
  Variant variant{clone(kernel), simt::getBlocks(kernel, 0) <= Expr::units() &&
                                     Expr::eq(Expr::grid(1), 1) &&
                                     Expr::eq(Expr::grid(2), 1)};
  setPlan(*variant.kernel, plan);
  return variant;
}

SmallVector<Variant>
planner::serveSmallGrids(tt::FuncOp kernel, const std::optional<Variant> &wider,
                         const Plan &request, bool mayRetile) {
  if (getRequiredBlocks(kernel) > 1 || request.coarsen > 1U)
    return {};
  SmallVector<Variant> variants = serveDots(kernel, wider, request, mayRetile);
  if (variants.empty())
    if (std::optional<Variant> variant = serveColumns(kernel))
      variants.push_back(std::move(*variant));
  return variants;
}
