//===- Preloading.cpp - Loops that take a short row at a time -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Preloading.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Bundle/Inspect.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::preloading;

/// The shared memory that a block of `kernel` can take without keeping others
/// off its compute unit.
static int64_t getSpareBytes(tt::FuncOp kernel, Partition partition) {
  const Chip &chip = *simt::getChip(kernel);
  unsigned blocks =
      estimateOccupancy(chip, partition.threads(),
                        estimateRegisters(kernel, partition.subgroups), 0)
          .blocksPerCU;
  blocks = std::min(blocks, enoughWarps / partition.subgroups);
  return getSharedBudget(kernel, std::max(blocks, getRequiredBlocks(kernel))) *
         sharePercent / 100;
}

/// How many iterations early the addresses of `loads` can be computed from an
/// iteration's number alone, and used.
static uint64_t findReach(scf::ForOp loop, ArrayRef<Operation *> loads,
                          const AddressAnalysis &analysis) {
  DependenceAnalysis dependences(loop->getParentOfType<tt::FuncOp>(), analysis);
  std::optional<AddressSlice> slice =
      AddressSlice::find(loop, loads, dependences);
  auto isCounter = [&](unsigned position) {
    return stepsEvenly(loop, loop.getRegionIterArg(position));
  };
  auto isArithmetic = [](Operation *op) {
    return isPure(op) && !op->getNumRegions() && !isDot(op);
  };
  return slice && llvm::all_of(slice->carried, isCounter) &&
                 llvm::all_of(slice->ops, isArithmetic)
             ? slice->reach
             : 0;
}

LogicalResult planner::planPreloading(scf::ForOp loop, Partition partition,
                                      const AddressAnalysis &analysis) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  Plan plan = getPlan(kernel);
  if (plan.prefetchLoads == false || plan.compact ||
      loop->getParentOfType<LoopLikeOpInterface>())
    return failure();

  SmallVector<Operation *> loads;
  // A row with a whole vector for each thread keeps memory busy as it is.
  int64_t bytes = 0, oneEach = int64_t{simt::getChip(kernel)->maxAccessBytes} *
                               partition.threads();
  WalkResult search = loop.getBody()->walk([&](Operation *op) -> WalkResult {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (!load)
      return success(isa<tt::StoreOp>(op) || isControlFlow(op) ||
                     isMemoryEffectFree(op));
    loads.push_back(load);
    bytes += getBytes(load);
    Type element = getElementTypeOrSelf(load.getType());
    return success(load->getParentOp() == loop && isGlobal(load.getPtr()) &&
                   getBytes(load) < oneEach && element.isIntOrFloat() &&
                   !element.isInteger(1));
  });
  uint64_t trips = getMostTrips(loop, analysis);
  if (search.wasInterrupted() || loads.empty() || trips < fewestTrips)
    return failure();

  uint64_t size = llvm::bit_floor(
      std::min<uint64_t>({llvm::PowerOf2Ceil(std::min(trips, mostTrips)),
                          uint64_t(getSpareBytes(kernel, partition) / bytes)}));
  if (size >= fewestTrips)
    size = llvm::bit_floor(std::min(size, findReach(loop, loads, analysis)));
  if (size < fewestTrips || !canGroupIterations(loop, size))
    return failure();
  setInPlan(loop, &OpPlan::preload, size);
  return success();
}
