//===- PlanLoops.cpp - Versions, unrolling and staged loads ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EarlyLoads.h"
#include "LaunchBounds.h"
#include "Limits.h"
#include "Preloading.h"
#include "Tuning.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Planner/Passes.h"
#include "kiln/Support/Walk.h"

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
    IndexBits masked = getMaskedBits(op, analysis);
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    if (!masked || (loop ? isPipelined(loop) : op->getParentOp() != kernel))
      return;
    auto [entry, isNew] = readOnly.try_emplace(op->getBlock());
    if (isNew)
      entry->second = onlyReads(*op->getBlock());
    Access access(getAccessedPointers(op), analysis);
    if (getCostlyBits(access, entry->second, *simt::getChip(kernel)) & masked)
      setInPlan(op, &OpPlan::version, true);
  });
}

/// Whether `loop` works on larger tiles than it loads.
static bool spreadsRows(scf::ForOp loop) {
  int64_t loaded = 0, computed = 0;
  for (Operation &op : loop.getOps())
    for (Value result : op.getResults()) {
      int64_t &most = isa<tt::LoadOp>(op) ? loaded : computed;
      most = std::max(most, countElements(result));
    }
  return computed > loaded;
}

/// How many iterations of `loop` should issue their loads together.
static unsigned chooseUnrolling(scf::ForOp loop, Partition partition,
                                const AddressAnalysis &analysis) {
  using namespace tuning::loops;
  if (!onlyReads(*loop.getBody()))
    return 1;
  uint64_t bytes = 0, most = mostUnrolled;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>()) {
    bytes += getBytes(load);
    if (isNarrow(load, analysis))
      most = mostUnrolledIfNarrow;
  }
  uint64_t length = loop.getBody()->getOperations().size();
  if (bytes < partition.threads() || length > longestUnrolledBody)
    return 1;
  uint64_t factor = std::min({bytesInFlight * partition.threads() / bytes,
                              longestCopies / length, most});
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    factor = std::min(factor, trips->getLimitedValue() / 2);
  return llvm::bit_floor(factor);
}

/// Whether a loop without MMAs should load its tiles some iterations ahead:
/// it has many of them, and leaves memory idle while it computes or stores.
static bool wantsPipeline(scf::ForOp loop, Partition partition,
                          const AddressAnalysis &analysis) {
  using namespace tuning::loops;
  const Chip &chip = *simt::getChip(loop);
  if (!chip.hasAsyncCopy || getPlan(loop).prefetchLoads == false ||
      getPlan(loop).compact || isShorter(loop, fewestTripsToPipeline) ||
      !loop.getOps<LoopLikeOpInterface>().empty())
    return false;
  bool hasStream = false;
  int64_t bytes = 0;
  for (Operation &op : loop.getOps()) {
    Value pointers = getAccessedPointers(&op);
    if (!pointers)
      continue;
    if (!isa<tt::LoadOp, tt::StoreOp>(op))
      return false;
    Access access(pointers, analysis);
    bytes += countElements(pointers) * access.elementBytes;
    hasStream |=
        isa<tt::LoadOp>(op) &&
        (loop.getStaticTripCount() || !walksAlongRows(loop, access)) &&
        access.elementBytes << access.getVector(chip.maxAccessBytes).size() ==
            chip.maxAccessBytes &&
        getBytes(op.getResult(0)) >= chip.maxAccessBytes * partition.threads();
  }
  // A loop that reduces has work of its own, to which a pipeline would add.
  return hasStream &&
         (loop.getOps<tt::ReduceOp>().empty() || !isHiddenByWarps(loop, bytes));
}

/// The shared memory that one stage of `loop` has left beside its operands.
static int64_t getStagingRoom(scf::ForOp loop) {
  using namespace tuning::pipelines;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  bool hasMmas = !loop.getOps<MmaOp>().empty();
  auto operands = llvm::to_vector(loop.getOps<AsyncLoadOp>());
  unsigned blocks = getRequiredBlocks(kernel);
  int64_t scratch = getScratchBytes(kernel),
          written = estimateSharedBytes(loop, operands);
  // A short loop gains less by buffers than by the blocks that they keep out,
  // so it leaves a wider margin.
  if (isShorter(loop, usualStages * fewestStages) &&
      !getPlan(kernel).stageLoads) {
    blocks = std::max(blocks, countUsefulBlocks(kernel, enoughWarps));
    written *= 2;
  } else if (hasMmas) {
    scratch = std::min(scratch, leastScratchBytes);
  }
  int64_t room =
      (getSharedBudget(kernel, blocks) - scratch / blocks - written) /
      std::min<int64_t>(getRequestedStages(loop).value_or(enoughStages),
                        hasMmas ? fewestStages : enoughStages);
  for (AsyncLoadOp load : operands)
    room -= load.getDestination().getType().getBytes();
  return room;
}

/// Sends the loads of a pipelined loop through shared memory, where they
/// can run several iterations ahead and take no registers meanwhile.
static void planStaging(scf::ForOp loop, Partition partition,
                        const AddressAnalysis &analysis,
                        const DependenceAnalysis &dependences) {
  using namespace tuning::pipelines;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  if (!chip.hasAsyncCopy || plan.transfer == Transfer::Registers ||
      !plan.stageLoads.value_or(!isShorter(loop, fewestStages)))
    return;

  DenseSet<Operation *> addressing;
  SmallVector<tt::LoadOp> candidates;
  bool hasMmas = !loop.getOps<MmaOp>().empty();
  int64_t room = getStagingRoom(loop);
  for (Operation &op : loop.getOps()) {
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
    int64_t bytes = getBytes(load),
            distinctBytes = int64_t{access.elementBytes}
                            << llvm::popcount(access.address.getVaryingBits());
    // A small load would hold up a loop's MMAs, and maybe need a conversion.
    int64_t oneEach = chip.maxAccessBytes * partition.threads();
    bool isWorthIt =
        hasMmas && bytes <= oneEach
            ? vectorBytes >= simt::smallestAsyncCopy
            : distinctBytes >= oneEach && vectorBytes == chip.maxAccessBytes;
    if (!isWorthIt || addressing.contains(load) || !isGlobal(load.getPtr()) ||
        !element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 8 ||
        bytes > room)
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

/// Chooses how a loop that need not be pipelined hides the latency of its
/// loads. Returns whether it does so with stages in shared memory.
static bool planStreamingLoop(scf::ForOp loop, Partition partition,
                              const AddressAnalysis &analysis, bool mayStage) {
  auto preloads = [&] {
    return mayStage && succeeded(planPreloading(loop, partition, analysis));
  };
  // Rows that are spread over a tile would cost a conversion in each iteration.
  // Other loops are preloaded only as a last resort.
  if (spreadsRows(loop) && preloads())
    return false;
  if (unsigned factor = chooseUnrolling(loop, partition, analysis);
      factor > 1) {
    setInPlan(loop, &OpPlan::unroll, factor);
    return false;
  }
  bool isStaged = mayStage && getRequestedStages(loop) != 1U &&
                  wantsPipeline(loop, partition, analysis);
  if (isStaged)
    setInPlan(loop, &OpPlan::pipeline, true);
  else
    preloads();
  return isStaged;
}

namespace {
struct PlanLoops : planner::impl::PlanLoopsPassBase<PlanLoops> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition) || failed(checkShares(kernel, partition->threads())))
      return signalPassFailure();

    AddressAnalysis analysis(kernel);
    std::optional<DependenceAnalysis> dependences;
    // Kept rows need the shared memory more, and fences need many blocks.
    bool mayStage =
        !containsOp<SharedAllocOp>(kernel) && !hasFencedLoop(kernel);
    kernel.walk([&](scf::ForOp loop) {
      if (!isPipelined(loop) &&
          !planStreamingLoop(loop, *partition, analysis, mayStage))
        return;
      if (!dependences)
        dependences.emplace(kernel, analysis);
      planStaging(loop, *partition, analysis, *dependences);
    });
    if (getPlan(kernel).compact)
      return;
    keepLoadsInFlight(kernel, *partition, analysis);
    planVersions(kernel, analysis);
    planEarlyLoads(kernel, *partition, analysis);
  }
};
} // namespace
