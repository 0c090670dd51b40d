//===- PlanLoops.cpp - Versions, unrolling and staged loads ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Planner/Passes.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANLOOPSPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// A second copy of the code pays if a mask depends on these bits: it then cuts
/// vectors, or adds much to the cost of many small elements. But a loop that
/// only reads gains more by being unrolled.
static IndexBits getCostlyBits(const Access &access, bool onlyReads,
                               const Chip &chip) {
  using namespace tuning::loops;
  if (access.elementBytes <= smallElementBytes &&
      access.tileBits + 1 >= manyElements && !onlyReads)
    return llvm::sum_of(access.getUnalignedVector(chip.maxAccessBytes));
  return llvm::sum_of(access.getVector(chip.maxAccessBytes));
}

static void planVersions(tt::FuncOp kernel, const AddressAnalysis &analysis) {
  DenseMap<Block *, bool> readOnly;
  kernel.walk([&](Operation *op) {
    Value mask = getAccessMask(op);
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    if (!mask || (loop ? isPipelined(loop) : op->getParentOp() != kernel))
      return;
    auto [entry, isNew] = readOnly.try_emplace(op->getBlock());
    if (isNew)
      entry->second = onlyReads(*op->getBlock());
    Access access(getAccessedPointers(op), analysis);
    if (getCostlyBits(access, entry->second, *simt::getChip(kernel)) &
        analysis.getForm(mask).getVaryingBits())
      setInPlan(op, &OpPlan::version, true);
  });
}

/// How many iterations of `loop` should issue their loads together.
static unsigned chooseUnrolling(scf::ForOp loop, Partition partition) {
  using namespace tuning::loops;
  if (!onlyReads(*loop.getBody()))
    return 1;
  uint64_t bytes = 0;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    bytes += getBytes(load);
  if (bytes < partition.threads() ||
      loop.getBody()->getOperations().size() > longestUnrolledBody)
    return 1;
  uint64_t factor =
      std::min(bytesInFlight * partition.threads() / bytes, mostUnrolled);
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    factor = std::min(factor, trips->getLimitedValue() / 2);
  return llvm::bit_floor(factor);
}

/// Sends the large loads of a pipelined loop through shared memory, where they
/// can run several iterations ahead and take no registers meanwhile.
static void planStaging(scf::ForOp loop, Partition partition,
                        const AddressAnalysis &analysis,
                        const DependenceAnalysis &dependences) {
  using namespace tuning::pipelines;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (!chip.hasAsyncCopy || plan.transfer == Transfer::Registers ||
      !plan.stageLoads.value_or(!trips || trips->uge(fewestTripsToStage)))
    return;

  DenseSet<Operation *> addressing;
  SmallVector<tt::LoadOp> candidates;
  int64_t room =
      (getSharedBudget(kernel, getRequiredBlocks(kernel)) -
       getScratchBytes(kernel)) /
      std::min<int64_t>(getRequestedStages(loop).value_or(enoughStages),
                        enoughStages);
  for (Operation &op : loop.getOps()) {
    if (auto alloc = dyn_cast<AllocOp>(op))
      room -= alloc.getType().getBytes();
    if (!isa<tt::LoadOp, AsyncLoadOp>(op))
      continue;
    if (auto slice = AddressSlice::find(loop, &op, dependences)) {
      addressing.insert_range(slice->ops);
      if (auto load = dyn_cast<tt::LoadOp>(op))
        candidates.push_back(load);
    }
  }

  for (tt::LoadOp load : candidates) {
    Type element = getElementTypeOrSelf(load.getType());
    Access access(load.getPtr(), analysis);
    unsigned vectorBytes = access.elementBytes
                           << access.getVector(chip.maxAccessBytes).size();
    int64_t bytes = getBytes(load);
    if (addressing.contains(load) || !isGlobal(load.getPtr()) ||
        !element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 8 ||
        vectorBytes < chip.maxAccessBytes ||
        bytes < vectorBytes * partition.threads() || bytes > room)
      continue;
    room -= bytes;
    setInPlan(load, &OpPlan::transfer, Transfer::Async);
  }
}

/// The code grows with the elements that each of the `threads` holds.
static LogicalResult checkShares(tt::FuncOp kernel, unsigned threads) {
  constexpr int64_t mostPerThread = 4096;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    for (Value result : op->getResults())
      if (int64_t share = countElements(result) / threads;
          share > mostPerThread)
        return emitError(op->getLoc(), "each thread's ")
               << share << " elements of this tile pass the limit of "
               << mostPerThread << "; give --num-warps a larger value";
    return success();
  });
  return failure(search.wasInterrupted());
}

namespace {
struct PlanLoops : planner::impl::PlanLoopsPassBase<PlanLoops> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition) || failed(checkShares(kernel, partition->threads())))
      return signalPassFailure();

    AddressAnalysis analysis(kernel);
    if (!getPlan(kernel).compact)
      planVersions(kernel, analysis);
    std::optional<DependenceAnalysis> dependences;
    kernel.walk([&](scf::ForOp loop) {
      if (isPipelined(loop)) {
        if (!dependences)
          dependences.emplace(kernel, analysis);
        planStaging(loop, *partition, analysis, *dependences);
      } else if (unsigned factor = chooseUnrolling(loop, *partition);
                 factor > 1) {
        setInPlan(loop, &OpPlan::unroll, factor);
      }
    });
  }
};
} // namespace
