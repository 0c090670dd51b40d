//===- WarpSpecialization.cpp - A producer warp, and its share of the SM --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/ProducerSlice.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Support/Walk.h"

#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::producers;
using llvm::createStringError;

namespace {

/// What the MMAs of a kernel ask of a thread's registers.
struct Demand {
  explicit Demand(tt::FuncOp kernel);

  /// What a thread needs to issue them.
  unsigned atEntry = 0;
  /// The most that the MMAs of one block hold at once, and the part of that
  /// which is accumulators.
  unsigned held = 0, accumulators = 0;
  /// What a synchronous MMA loads of its operands for one step along K.
  unsigned fragments;
  /// The tensor memory of all accumulators.
  int64_t columns = 0;
  bool hasSeveralMmas = false;
  /// All MMAs are wgmmas.
  bool canOverlap = true;
};

/// How the blocks of a kernel share a compute unit, and each block's warps its
/// registers.
struct Share {
  /// If a producer `needs` no registers for copies, that is zero.
  Share(const Chip &chip, unsigned blocks, unsigned consumers,
        unsigned producers, unsigned needs);

  unsigned blocks, producerWarps;
  /// For each thread.
  unsigned atEntry, producer, consumer;
};

class Specializer {
public:
  explicit Specializer(tt::FuncOp kernel)
      : kernel(kernel), chip(*simt::getChip(kernel)), request(getPlan(kernel)),
        tma(kernel), demand(kernel) {}

  /// Gives each load a transfer. `explain` learns why one is not TMA, with its
  /// place among the kernel's.
  llvm::Error planLoads(function_ref<void(size_t, const Twine &)> explain);
  llvm::Error planOccupancy();

private:
  /// Returns the shared memory through which TMA then stores.
  int64_t planStores(bool mayUseTMA) const;
  void deepenStores(int64_t stagingBytes, int64_t room) const;
  unsigned countCopies(AsyncLoadOp load) const;
  bool isOverwrittenInLoop(AsyncLoadOp load) const;
  bool canDecoupleMmas() const;
  bool isSmallMatmul() const;
  SmallVector<Share> getShares() const;
  bool hasRegisters(const Share &share) const;
  /// Takes `share` as the plan, if all fits. A lean plan leaves the results
  /// next to no shared memory.
  LogicalResult tryShare(const Share &share, bool isLean);
  void planOverlap() const;
  void planPairs(unsigned registers) const;

  tt::FuncOp kernel;
  const Chip &chip;
  Plan request;
  TMAAnalysis tma;
  Demand demand;

  SmallVector<TMAAnalysis::Pipeline> pipelines;
  /// The loads of pipelined loops that the consumers copy for themselves.
  SmallVector<AsyncLoadOp> copies;
  /// Both kinds.
  SmallVector<AsyncLoadOp> buffered;
  /// One stage of the tiles that loops go through, and of all others.
  int64_t streamedBytes = 0, keptBytes = 0;
  std::optional<unsigned> requestedStages;
  /// What a producer thread needs for its copies; zero if it makes none.
  unsigned copyRegisters = 0;
  /// It copies a tile so small that it comes through the first-level cache,
  /// with which the stages share their memory.
  bool copiesWords = false;
  /// A second producer warp issues the MMAs.
  bool isDecoupled = false;
};

} // namespace

Demand::Demand(tt::FuncOp kernel) : fragments(countFragmentRegisters(kernel)) {
  DenseMap<Block *, std::pair<unsigned, unsigned>> counts;
  kernel.walk([&](MmaOp mma) {
    auto &[forAccumulators, forOperands] = counts[mma->getBlock()];
    hasSeveralMmas |= forAccumulators != 0;
    forAccumulators += mma.getAccumulatorLayout().size(Level::Register);
    if (auto left = dyn_cast<RankedTensorType>(mma.getA().getType()))
      forOperands += mma.getALayout().size(Level::Register) *
                     left.getElementTypeBitWidth() / 32;
    accumulators = std::max(accumulators, forAccumulators);
    held = std::max(held, forAccumulators + forOperands);
    const MatrixInstruction &instruction = mma.getInstruction();
    atEntry = std::max(atEntry, getLeastRegisters(instruction));
    canOverlap &= instruction.isAsync && !instruction.usesTensorMemory;
    if (instruction.usesTensorMemory)
      columns += countTmemColumns(mma.getType().getShape(), 32, instruction.m);
  });
}

Share::Share(const Chip &chip, unsigned blocks, unsigned consumers,
             unsigned producers, unsigned needs)
    : blocks(blocks), producerWarps(producers),
      atEntry(getRegisterLimit(chip, blocks * (consumers + producers))),
      producer(atEntry), consumer(atEntry) {
  // Only a whole warpgroup can give registers away.
  unsigned usual = std::max(needs, usualRegisters);
  if (!chip.hasRegisterReallocation || producers < chip.warpgroupSize ||
      atEntry <= usual)
    return;
  for (unsigned kept : {usual, std::max(needs, fewestRegisters)}) {
    producer = kept;
    consumer = llvm::alignDown(
        std::min(atEntry + (atEntry - kept) * producers / consumers,
                 chip.maxRegistersPerThread),
        chip.registerStep);
    if (consumer >= ampleConsumerRegisters)
      return;
  }
}

/// The instructions with which a producer thread copies its part of a tile.
unsigned Specializer::countCopies(AsyncLoadOp load) const {
  Layout layout = getProducerLayout(load.getSource().getType(), kernel);
  Access access(load.getSource(), tma.getAddresses());
  return layout.size(Level::Register) >>
         access.getVector(chip.maxAccessBytes, layout.span(Level::Register))
             .size();
}

llvm::Error
Specializer::planLoads(function_ref<void(size_t, const Twine &)> explain) {
  SmallVector<AsyncLoadOp> loads;
  int64_t otherBytes = 0;
  DenseMap<Operation *, unsigned> furtherCopies;
  for (auto [index, load] : llvm::enumerate(getAsyncLoads(kernel))) {
    scf::ForOp loop = getInnermostLoop(load);
    if (loop && loads.empty())
      requestedStages = getRequestedStages(loop);
    llvm::Error obstacle = tma.findLoad(load).takeError();
    if (!obstacle) {
      setInPlan(load, &OpPlan::transfer, Transfer::TMA);
      loads.push_back(load);
      continue;
    }
    explain(index, toString(std::move(obstacle)));
    if (!loop)
      continue;
    if (isPipelined(loop) && !llvm::errorToBool(tma.checkCopy(load))) {
      setInPlan(load, &OpPlan::transfer, Transfer::Producer);
      loads.push_back(load);
      furtherCopies[loop] += countCopies(load) - 1;
      copiesWords |=
          load.getDestination().getType().getBytes() <= fewCopiedBytes;
      copyRegisters =
          std::max(copyRegisters,
                   usualRegisters + registersPerCopy * furtherCopies[loop]);
      continue;
    }
    otherBytes += load.getDestination().getType().getBytes();
    if (isPipelined(loop) && canCopyAsync(load, tma.getAddresses()))
      copies.push_back(load);
  }

  copyRegisters = llvm::alignTo(copyRegisters, chip.registerStep);
  pipelines = tma.groupLoads(loads);
  for (const TMAAnalysis::Pipeline &pipeline : pipelines)
    (pipeline.isStreaming ? streamedBytes : keptBytes) += pipeline.bytes;
  if (!streamedBytes)
    return createStringError("no loop has a load for a producer");
  if (streamedBytes < otherBytes && request.transfer != Transfer::TMA)
    return createStringError(
        "the producers would load less than the consumers do");
  // Consumers would meet at barriers, which further blocks hide better.
  auto isBesideThreads = [](AsyncLoadOp load) {
    scf::ForOp loop = getInnermostLoop(load);
    return loop && movesSharedTiles(loop);
  };
  if (llvm::any_of(loads, isBesideThreads) && request.transfer != Transfer::TMA)
    return createStringError("the loop's threads fill or read shared tiles "
                             "themselves, and do better with more blocks");
  if (requestedStages == 1U)
    return createStringError("one stage was requested");
  for (AsyncLoadOp load : copies)
    streamedBytes += load.getDestination().getType().getBytes();
  buffered = llvm::to_vector(llvm::concat<AsyncLoadOp>(loads, copies));
  return llvm::Error::success();
}

int64_t Specializer::planStores(bool mayUseTMA) const {
  llvm::SetVector<RankedTensorType> pieces;
  kernel->walk([&](tt::StoreOp store) {
    takeFromPlan(store, &OpPlan::transfer);
    if (auto found = mayUseTMA ? tma.findStore(store) : std::nullopt) {
      setInPlan(store, &OpPlan::transfer, Transfer::TMA);
      pieces.insert(found->piece);
    }
  });
  int64_t bytes = 0;
  for (RankedTensorType piece : pieces)
    bytes += TMAAnalysis::Store::fewestBuffers * *request.warps *
             piece.getNumElements() * getStorageBytes(piece.getElementType());
  return bytes;
}

/// With buffers for a whole tile, no warp waits for TMA to read the first ones.
void Specializer::deepenStores(int64_t stagingBytes, int64_t room) const {
  SmallVector<tt::StoreOp> stores;
  int64_t largest = 0;
  kernel->walk([&](tt::StoreOp store) {
    if (getOpPlan(store).transfer != Transfer::TMA)
      return;
    stores.push_back(store);
    largest = std::max(largest, getBytes(store.getValue()));
  });
  if (largest <= stagingBytes)
    return;
  int64_t factor = llvm::bit_floor<uint64_t>(
      std::min(largest, stagingBytes + room) / stagingBytes);
  for (tt::StoreOp store : stores)
    setInPlan(store, &OpPlan::stages,
              factor * TMAAnalysis::Store::fewestBuffers);
}

bool Specializer::isOverwrittenInLoop(AsyncLoadOp load) const {
  return !tma.getDependences()
              .findSuccessors(load, load->getParentOp())
              .empty();
}

/// Whether a warp of their own can run the MMAs, with no word from the
/// consumers: loops only add products of TMA's tiles to zeros in tensor memory.
bool Specializer::canDecoupleMmas() const {
  SmallVector<AsyncLoadOp> loads;
  DenseSet<Value> tiles;
  for (const TMAAnalysis::Pipeline &pipeline : pipelines)
    loads.append(pipeline.loads);
  for (AsyncLoadOp load : loads) {
    auto isMmaBeside = [&](Operation *reader) {
      return isa<MmaOp>(reader) && reader->getBlock() == load->getBlock();
    };
    if (!llvm::all_of(findReaders(load.getDestination()), isMmaBeside) ||
        isOverwrittenInLoop(load))
      return false;
    tiles.insert(load.getDestination());
  }
  WalkResult mmas = kernel->walk([&](MmaOp mma) -> WalkResult {
    BlockArgument carried = getCarriedAccumulator(mma);
    scf::ForOp loop = getInnermostLoop(mma);
    return success(mma.getInstruction().usesTensorMemory && carried && loop &&
                   isZeroTile(loop.getTiedLoopInit(carried)->get()) &&
                   mma.getScales().empty() &&
                   tiles.contains(getViewed(mma.getA())) &&
                   tiles.contains(getViewed(mma.getB())));
  });
  return !mmas.wasInterrupted() && !copyRegisters &&
         demand.columns <= chip.tensorMemoryColumns &&
         tma.findWritesAfterAddresses(loads).empty();
}

/// Whether a third block is worth the TMA stores that it leaves no room for.
bool Specializer::isSmallMatmul() const {
  auto isLong = [](scf::ForOp loop) {
    return !isShorter(loop, fewestTripsForThird);
  };
  return containsOp<scf::ForOp>(kernel, isLong) && demand.canOverlap &&
         !demand.hasSeveralMmas && !copyRegisters &&
         *request.warps == chip.warpgroupSize &&
         demand.accumulators * *request.warps * chip.subgroupSize ==
             tuning::tiles::smallAccumulators;
}

/// Whether the programs of `kernel` deal out its tiles among themselves. Its
/// launches then have about one for each compute unit.
static bool isPersistentByHand(tt::FuncOp kernel) {
  return llvm::any_of(kernel.getOps<scf::ForOp>(), [](scf::ForOp loop) {
    return loop.getLowerBound().getDefiningOp<tt::GetProgramIdOp>() &&
           findFirstDot(loop);
  });
}

/// The best first. One producer warp, in place of a producer warpgroup, leaves
/// a block more registers at entry.
SmallVector<Share> Specializer::getShares() const {
  SmallVector<Share> shares;
  bool canReallocate =
      chip.hasRegisterReallocation && *request.warps >= chip.warpgroupSize;
  // A decoupled block overlaps its own epilogues.
  unsigned most = isDecoupled || request.alone || isPersistentByHand(kernel) ? 1
                  : demand.hasSeveralMmas || isSmallMatmul() ? mostBlocks
                                                             : usualBlocks;
  for (unsigned blocks = request.blocks.value_or(most); blocks > 0; --blocks) {
    if (canReallocate || copyRegisters)
      shares.emplace_back(chip, blocks, *request.warps,
                          countCopyingWarps(kernel), copyRegisters);
    if (!copyRegisters && (!canReallocate || blocks == usualBlocks ||
                           (blocks == mostBlocks && isSmallMatmul())))
      shares.emplace_back(chip, blocks, *request.warps, isDecoupled ? 2 : 1,
                          /*needs=*/0);
  }
  return shares;
}

bool Specializer::hasRegisters(const Share &share) const {
  if (share.atEntry < demand.atEntry || share.producer < copyRegisters)
    return false;
  unsigned estimate = estimateRegisters(kernel, *request.warps);
  // Without a producer, a block of synchronous MMAs has registers to spare.
  if (demand.fragments)
    return estimate + demand.fragments <= share.consumer ||
           (share.blocks == 1 && request.transfer == Transfer::TMA);
  bool holdsAccumulators =
      demand.accumulators + otherRegisters <= share.consumer;
  if (share.blocks == 1)
    return holdsAccumulators ||
           share.consumer >= chip.maxRegistersPerThread / 2;
  return holdsAccumulators && estimate <= share.consumer + toleratedRegisters;
}

LogicalResult Specializer::tryShare(const Share &share, bool isLean) {
  using namespace tuning::pipelines;
  bool isAlone = share.blocks == 1;
  int64_t columns =
      demand.columns ? chip.tensorMemoryColumns / llvm::bit_ceil(share.blocks)
                     : 0;
  if (!hasRegisters(share) || (!isAlone && demand.columns > columns))
    return failure();

  setPlan(kernel, request);
  if (isLean || !isAlone)
    limitScratch(kernel, isLean ? leanScratchBytes : sharedScratchBytes);
  int64_t stagingBytes = planStores(/*mayUseTMA=*/!isLean);
  int64_t room = getSharedBudget(kernel, share.blocks) - barrierBytes -
                 estimateSharedBytes(kernel, buffered) - stagingBytes -
                 keptBytes;
  int64_t stages = room / streamedBytes,
          fewest = isAlone || demand.hasSeveralMmas ? 2 : enoughStages;
  if (stages < fewest)
    return failure();
  int64_t enough =
      demand.accumulators > fewAccumulators && (isAlone || !copiesWords)
          ? mostStages
          : std::clamp(crowdingBytes / share.blocks / streamedBytes, fewest,
                       mostStages);
  stages = std::min<int64_t>(stages, requestedStages.value_or(enough));
  // With two stages, the next program's tiles arrive while this one runs.
  unsigned keptStages = room - stages * streamedBytes >= keptBytes ? 2 : 1;
  deepenStores(stagingBytes,
               room - stages * streamedBytes - (keptStages - 1) * keptBytes);
  for (const TMAAnalysis::Pipeline &pipeline : pipelines)
    for (AsyncLoadOp load : pipeline.loads)
      setInPlan(load, &OpPlan::stages,
                pipeline.isStreaming ? stages : keptStages);
  for (AsyncLoadOp load : copies)
    setInPlan(load, &OpPlan::stages, stages);

  Plan plan = getPlan(kernel);
  plan.persistent = !plan.cluster;
  plan.blocks = share.blocks;
  plan.producerWarps = share.producerWarps;
  if (share.consumer > share.atEntry) {
    plan.producerRegisters = share.producer;
    plan.consumerRegisters = share.consumer;
  }
  if (isDecoupled)
    plan.accumulatorStages = 2 * demand.columns <= columns ? 2 : 1;
  setPlan(kernel, plan);
  if (demand.canOverlap && demand.held + otherRegisters <= share.consumer)
    planOverlap();
  if (demand.canOverlap && demand.accumulators > fewAccumulators &&
      stages >= enoughStages)
    planPairs(share.consumer);
  if (demand.hasSeveralMmas && streamedBytes <= fewBytes)
    simt::narrowGuard(kernel, fitsWaves(kernel, fewRounds * share.blocks));
  return success();
}

/// A delayed MMA waits for its tile later, so no write may follow that tile's
/// load in the loop.
void Specializer::planOverlap() const {
  kernel->walk([&](scf::ForOp loop) {
    auto isOverwritten = [&](AsyncLoadOp load) {
      return isOverwrittenInLoop(load);
    };
    if (!loop.getOps<MmaOp>().empty() &&
        llvm::none_of(loop.getOps<AsyncLoadOp>(), isOverwritten))
      setInPlan(loop, &OpPlan::overlap, true);
  });
}

/// Where threads scale each product before they add it up, two iterations
/// become one. The second's MMA then runs while they work on the first's.
void Specializer::planPairs(unsigned registers) const {
  kernel->walk([&](MmaOp mma) {
    auto loop = dyn_cast<scf::ForOp>(mma->getParentOp());
    if (loop && llvm::hasSingleElement(loop.getOps<MmaOp>()) &&
        isZeroTile(mma.getC()) &&
        llvm::none_of(loop.getOps(),
                      [&](Operation &op) {
                        auto load = dyn_cast<AsyncLoadOp>(op);
                        return load ? !getOpPlan(load).transfer
                                    : !isMemoryEffectFree(&op) &&
                                          !isa<AllocOp, MmaOp, ReadOp>(op);
                      }) &&
        estimateRegisters(loop, *request.warps) + demand.accumulators <=
            registers)
      setInPlan(loop, &OpPlan::unroll, 2);
  });
}

llvm::Error Specializer::planOccupancy() {
  unsigned warps = *request.warps + chip.warpgroupSize;
  if (warps * chip.subgroupSize > chip.maxBlockThreads)
    return createStringError("the block has no room for a producer warp");
  isDecoupled = canDecoupleMmas();
  SmallVector<Share> shares = getShares();
  for (const Share &share : shares)
    if (succeeded(tryShare(share, /*isLean=*/false)) ||
        ((demand.fragments ||
          (share.blocks == mostBlocks && isSmallMatmul())) &&
         succeeded(tryShare(share, /*isLean=*/true))))
      return llvm::Error::success();
  if (demand.fragments && !hasRegisters(shares.back()))
    return createStringError("the consumers would spill");
  return createStringError("the tiles are too large for two stages");
}

/// Why no variant of `kernel` can have a producer warp, if none can.
static llvm::Error checkKernel(tt::FuncOp kernel) {
  if (simt::getOccupancy(kernel))
    return createStringError("programs that wait for each other keep a block "
                             "each");
  const MatrixInstruction &fastest = getFastestInstruction(kernel);
  bool hasWgmma = fastest.isAsync && !fastest.usesTensorMemory;
  bool isRequested = getPlan(kernel).transfer == Transfer::TMA;
  StringRef obstacle;
  kernel.walk([&](MmaOp mma) {
    if (isRequested || mma.getInstruction().isAsync)
      return;
    if (hasWgmma)
      obstacle = "not every dot uses wgmma";
    else if (mma.getType().getShape().drop_back().back() <
             tuning::tiles::fewestRowsForTMA)
      obstacle = "a dot has few rows, and gains more from further blocks";
  });
  if (mayTellBlocksApart(kernel))
    obstacle = "a print or inline assembly may ask which block it is in";
  return obstacle.empty() ? llvm::Error::success()
                          : createStringError(obstacle);
}

LogicalResult planner::planWarpSpecialization(tt::FuncOp variant,
                                              tt::FuncOp kernel) {
  SmallVector<AsyncLoadOp> originals = getAsyncLoads(kernel),
                           loads = getAsyncLoads(variant);
  auto explain = [&](size_t index, const Twine &reason) {
    for (AsyncLoadOp load : {originals[index], loads[index]})
      addRemark(load, "is not loaded by TMA: " + reason);
  };
  auto plan = [&]() -> llvm::Error {
    if (llvm::Error obstacle = checkKernel(variant))
      return obstacle;
    Specializer specializer(variant);
    if (llvm::Error obstacle = specializer.planLoads(explain))
      return obstacle;
    return specializer.planOccupancy();
  };
  llvm::Error obstacle = plan();
  if (!obstacle)
    return success();
  std::string text =
      "has no warp-specialised variant: " + toString(std::move(obstacle));
  kernel.walk([&](MmaOp mma) { addRemark(mma, text); });
  return failure();
}
