//===- EarlyLoads.cpp - Loads that start before the first wait ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A short program loads, computes, and loads again. No code generator moves a
// load across a barrier or a store, so each phase would wait for memory anew.
//
//===----------------------------------------------------------------------===//

#include "EarlyLoads.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::early;

/// Whether a code generator will start no later load before `op`.
static bool holdsUpLoads(Operation *op) {
  return op->getNumRegions() || isDot(op) || writesThrough(op) ||
         isa<tt::GatherOp, gpu::BarrierOp>(op);
}

/// Whether no later load should start before `op`: it takes long, or may end
/// the program.
static bool separates(Operation *op) {
  return containsOp<tt::AssertOp>(op) ||
         containsOp<LoopLikeOpInterface>(op, [](LoopLikeOpInterface loop) {
           auto counted = dyn_cast<scf::ForOp>(*loop);
           std::optional<APInt> trips =
               counted ? counted.getStaticTripCount() : std::nullopt;
           return !trips || trips->ugt(mostTrips) ||
                  loop->getParentOfType<LoopLikeOpInterface>();
         });
}

/// Whether a compute unit has few warps of `kernel`, and they mostly compute.
/// Where memory is busy anyway, a prefetch only adds to its work.
static bool leavesMemoryIdle(tt::FuncOp kernel, Partition partition) {
  int64_t work = 0, bytes = 0;
  kernel.walk([&](Operation *op) {
    int64_t trips = 1;
    if (auto loop = op->getParentOfType<scf::ForOp>())
      trips = loop.getStaticTripCount()
                  .value_or(APInt(64, mostTrips))
                  .getLimitedValue(mostTrips);
    if (Value pointers = getAccessedPointers(op))
      bytes += trips * countElements(pointers) *
               getStorageBytes(getElementTypeOrSelf(
                   tt::getPointeeType(pointers.getType())));
    else if (op->getNumResults() == 1 && (isPointwise(op) || isDot(op)) &&
             isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      work += trips * countElements(op->getResult(0));
  });
  unsigned registers = estimateRegisters(kernel, partition.subgroups);
  return work * 100 >= leastWorkPercent * bytes &&
         registers > getRegisterLimit(*simt::getChip(kernel), manyWarps);
}

namespace {
class EarlyLoads {
public:
  EarlyLoads(tt::FuncOp kernel, Partition partition,
             const AddressAnalysis &analysis)
      : kernel(kernel), chip(*simt::getChip(kernel)), partition(partition),
        analysis(analysis) {}

  void plan(Block &block);

private:
  /// Plans the loads in `op`, which is `firstWait` or follows it.
  void planAfter(Operation *firstWait, Operation *op);
  bool tryHoisting(tt::LoadOp load, Operation *firstWait);
  bool tryPrefetching(Operation *load);

  tt::FuncOp kernel;
  const Chip &chip;
  Partition partition;
  const AddressAnalysis &analysis;
  std::optional<DependenceAnalysis> dependences;
  std::optional<bool> isIdle;
  /// What is left for the loads of one wait.
  int64_t spareRegisters = 0, spareBytes = 0;
};
} // namespace

bool EarlyLoads::tryHoisting(tt::LoadOp load, Operation *firstWait) {
  int64_t registers = llvm::divideCeil(getBytes(load), 4 * partition.threads());
  if (load->getBlock() != firstWait->getBlock() || registers > spareRegisters ||
      (findFirstDot(kernel) && registers > 1))
    return false;
  if (!dependences)
    dependences.emplace(kernel, analysis);
  if (!dependences->mayHoist(load, firstWait))
    return false;
  spareRegisters -= registers;
  setInPlan(load, &OpPlan::hoist, true);
  return true;
}

bool EarlyLoads::tryPrefetching(Operation *load) {
  Value pointers = getAccessedPointers(load);
  if (!chip.hasPrefetch || !isTile(pointers))
    return false;
  if (!isIdle)
    isIdle = leavesMemoryIdle(kernel, partition);
  if (!*isIdle)
    return false;
  Access access(pointers, analysis);
  int64_t bytes = countElements(pointers) * access.elementBytes;
  if (auto loop = load->getParentOfType<scf::ForOp>())
    bytes *= loop.getStaticTripCount()->getSExtValue();
  if (access.address.irregular || bytes > spareBytes ||
      access.elementBytes << access.getRun().size() < chip.sectorBytes)
    return false;
  spareBytes -= bytes;
  setInPlan(load, &OpPlan::prefetch, true);
  return true;
}

void EarlyLoads::planAfter(Operation *firstWait, Operation *op) {
  op->walk([&](Operation *nested) {
    auto load = dyn_cast<tt::LoadOp>(nested);
    if (load ? load.getIsVolatile() : !isa<AsyncLoadOp>(nested))
      return;
    Value pointers = getAccessedPointers(nested);
    if (isGlobal(pointers) &&
        !isSameInAllPrograms(Access(pointers, analysis)) &&
        ((load && tryHoisting(load, firstWait)) || tryPrefetching(nested)))
      setInPlan(firstWait, &OpPlan::firstWait, true);
  });
}

void EarlyLoads::plan(Block &block) {
  Operation *firstWait = nullptr;
  for (Operation &op : block.without_terminator()) {
    // Such a branch holds the rest of the program.
    bool isRest =
        isa<scf::IfOp>(op) && op.getNextNode() == block.getTerminator();
    if (isRest && !firstWait) {
      for (Region &region : op.getRegions())
        for (Block &branch : region)
          plan(branch);
      return;
    }
    if (separates(&op)) {
      firstWait = nullptr;
      continue;
    }
    if (!firstWait && holdsUpLoads(&op)) {
      firstWait = &op;
      spareRegisters = hoistedRegisters;
      spareBytes = prefetchedBytes;
    }
    if (firstWait)
      planAfter(firstWait, &op);
  }
}

void planner::planEarlyLoads(tt::FuncOp kernel, Partition partition,
                             const AddressAnalysis &analysis) {
  // Launch bounds ask for many blocks, and leave no registers to spare.
  Plan plan = getPlan(kernel);
  if (plan.prefetchLoads.value_or(true) && getRequiredBlocks(kernel) == 1 &&
      !simt::getOccupancy(kernel))
    EarlyLoads(kernel, partition, analysis).plan(kernel.front());
}
