//===- Clustering.cpp - What the blocks of a cluster share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Cluster.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// Makes one op of the ranges of `size` that are equal, so that the loops that
/// walk a row share an axis.
static void uniteRanges(tt::FuncOp kernel, int64_t size) {
  DenseMap<int64_t, Value> byStart;
  kernel.walk([&](tt::MakeRangeOp range) {
    if (range.getType().getNumElements() != size)
      return;
    if (auto [first, isNew] = byStart.try_emplace(range.getStart(), range);
        !isNew) {
      range.replaceAllUsesWith(first->second);
      return range.erase();
    }
    range->moveBefore(&kernel.front(), kernel.front().begin());
  });
}

static std::optional<Axis> findReducedAxis(tt::FuncOp kernel, int64_t size) {
  std::optional<Axis> found;
  forEachAxis(kernel, [&](Axis axis) {
    if (!found && axis.getSize() == size &&
        llvm::any_of(axis.getOps(),
                     [&](Operation *op) { return axis.isReducedBy(op); }))
      found = std::move(axis);
  });
  return found;
}

static llvm::Expected<Expr> formCluster(tt::FuncOp kernel, int64_t blocks,
                                        int64_t fewestTrips) {
  if (llvm::Error error = checkClusterSize(*simt::getChip(kernel), blocks))
    return error;
  for (scf::ForOp loop : kernel.getOps<scf::ForOp>())
    if (!findAccumulatingDots(loop).empty())
      return clusterDots(loop, blocks, fewestTrips);

  int64_t longest = blocks;
  kernel.walk([&](tt::ReduceOp reduce) {
    longest = std::max(
        longest,
        tt::getShape(reduce.getSrcs().front().getType())[reduce.getAxis()]);
  });
  uniteRanges(kernel, longest);
  std::optional<Axis> found = findReducedAxis(kernel, longest);
  if (!found) {
    isolateLines(kernel);
    found = findReducedAxis(kernel, longest);
  }
  if (!found)
    return llvm::createStringError(
        "it has no reduction or loop of dots that blocks can share");
  return clusterAxis(kernel, std::move(*found), blocks);
}

/// Every block gathers the parts of all, in its registers.
static bool fitsExchanges(tt::FuncOp kernel) {
  int64_t largest = 0, bytes = 0;
  kernel.walk([&](AllGatherOp gather) {
    largest = std::max(largest, countElements(gather.getStacks().front()));
    bytes += llvm::sum_of(llvm::map_range(gather.getParts(), getBytes));
  });
  return largest <= tuning::clusters::mostGathered &&
         bytes <= getSharedBudget(kernel, /*blocks=*/1) /
                      tuning::clusters::sharedShare;
}

llvm::Expected<Variant> planner::cluster(tt::FuncOp kernel, unsigned blocks,
                                         int64_t fewestTrips) {
  OwningOpRef<tt::FuncOp> copy = clone(kernel);
  llvm::Expected<Expr> guard = formCluster(*copy, blocks, fewestTrips);
  if (!guard)
    return guard.takeError();
  if (!fitsExchanges(*copy))
    return llvm::createStringError(
        "its partial results are too large to gather");
  return Variant{std::move(copy), *guard};
}
