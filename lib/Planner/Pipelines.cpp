//===- Pipelines.cpp - Stages for the loads that threads make -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::pipelines;

namespace {

/// Shares a compute unit between the stages of one loop and further blocks.
class StageBudget {
public:
  StageBudget(scf::ForOp loop, ArrayRef<AsyncLoadOp> loads);

  unsigned chooseStages();
  /// Whether launch bounds should squeeze in a second block.
  bool wantsSecondBlock() const;
  /// Whether a second block fits beside one with so many `stages`.
  bool leavesRoom(unsigned stages) const {
    return fit(2) >= stages &&
           countRegisters() <= getRegisterLimit(chip, 2 * warps);
  }
  /// Whether the loop is busy with its own work, in blocks so small that a
  /// pipeline would cost more instructions than it saves time.
  bool isHiddenByOccupancy() const;

private:
  /// A thread's, with what synchronous MMAs hold of their operands.
  unsigned countRegisters() const;
  /// The most stages with which so many `blocks` fit.
  int64_t fit(unsigned blocks) const {
    return (getSharedBudget(kernel, blocks) - otherBytes) / stageBytes;
  }

  scf::ForOp loop;
  tt::FuncOp kernel;
  const Chip &chip;
  unsigned warps;
  int64_t stageBytes = 0, otherBytes;
  /// The threads compute between the loop's MMAs, which leaves those idle.
  bool hasOwnWork;
};

} // namespace

StageBudget::StageBudget(scf::ForOp loop, ArrayRef<AsyncLoadOp> loads)
    : loop(loop), kernel(loop->getParentOfType<tt::FuncOp>()),
      chip(*simt::getChip(loop)), warps(*getPlan(loop).warps),
      otherBytes(estimateSharedBytes(loop, loads)),
      hasOwnWork(movesSharedTiles(loop) ||
                 llvm::hasNItemsOrMore(loop.getOps<MmaOp>(), 2)) {
  for (AsyncLoadOp load : loads)
    stageBytes += load.getDestination().getType().getBytes();
}

unsigned StageBudget::countRegisters() const {
  unsigned fragments = countFragmentRegisters(loop),
           mmas = llvm::range_size(loop->getRegion(0).getOps<MmaOp>());
  return estimateRegisters(kernel, warps) +
         (fragments ? fragments + addressesPerMma * mmas : 0);
}

bool StageBudget::wantsSecondBlock() const {
  unsigned limit = getRegisterLimit(chip, 2 * warps);
  return hasOwnWork && getRequiredBlocks(kernel) == 1 &&
         !getPlan(kernel).blocks && !getPlan(kernel).alone &&
         !getRequestedStages(loop) && limit < getRegisterLimit(chip, warps) &&
         warps < enoughWarps && countRegisters() <= limit + squeezedRegisters &&
         fit(2) >= 2 &&
         estimateSharedBytes(kernel) <= getSharedBudget(kernel, 2);
}

bool StageBudget::isHiddenByOccupancy() const {
  return llvm::any_of(loop->getRegion(0).getOps(), llvm::IsaPred<WriteOp>) &&
         isHiddenByWarps(loop, stageBytes);
}

unsigned StageBudget::chooseStages() {
  unsigned required = getRequiredBlocks(kernel);
  int64_t most = std::max<int64_t>(fit(required), 1);
  if (!chip.hasAsyncCopy)
    most = std::min<int64_t>(most, chip.directLoad.stages);
  if (std::optional<unsigned> requested = getRequestedStages(loop))
    return std::min<int64_t>(*requested, most);
  // Beside other work, the stages of a short loop mostly keep blocks out.
  if (std::optional<APInt> trips = loop.getStaticTripCount()) {
    uint64_t count = std::max<uint64_t>(trips->getLimitedValue(), 1);
    most = std::min<uint64_t>(
        {uint64_t(most), count,
         std::max<uint64_t>(count >> hasOwnWork, fewestStages)});
  }

  if (getPlan(kernel).alone)
    return std::min(
        most, std::clamp(llvm::divideCeilSigned(bytesInFlight, stageBytes) + 1,
                         fewestStages, mostStages));

  // Only an MMA that stays in flight holds on to a stage.
  bool holdsStage = llvm::any_of(loop.getOps<MmaOp>(), [](MmaOp mma) {
    return mma.getInstruction().isAsync;
  });
  int64_t wanted = enoughStages;
  // Small loads queue behind the loop's stores.
  if (!holdsStage && !hasOwnWork && countStoredBytes(loop) &&
      fit(chip.schedulers) >= usualStages)
    wanted = usualStages;
  bool isPaired = getPlan(kernel).blocks != 1U && fit(2) >= enoughStages;
  if (holdsStage && required == 1)
    wanted = std::min(
        isPaired ? fit(2) : most,
        std::clamp(bytesInFlight / stageBytes, usualStages, mostStages));
  // Writes keep memory busy, and loads far ahead of them only crowd it.
  if (unsigned blocks = enoughWarps / warps + 1;
      holdsStage && 2 * countStoredBytes(loop) >= stageBytes &&
      fit(blocks) >= enoughStages && blocks * stageBytes > bytesInFlight)
    wanted = fewestStages;
  unsigned enough = enoughWarps;
  if (!holdsStage && isRecurrence(loop))
    enough = std::max(enough, recurrenceBlocks * warps);
  for (unsigned blocks = hasOwnWork ? countUsefulBlocks(kernel, enough) : 1;
       blocks > 1; --blocks)
    if (fit(blocks) >= 2)
      return std::min(
          {wanted, most, fit(blocks),
           std::max(bytesInFlight / (blocks * stageBytes) + 1, enoughStages)});
  return std::min(wanted, most);
}

/// The bits that each thread holds of what `load` gives. Nothing if they cannot
/// be carried to the next iteration.
static std::optional<int64_t> getHeldBits(Operation *load,
                                          Partition partition) {
  Type tile = tt::getPointeeType(load->getOperand(0).getType());
  if (!getElementTypeOrSelf(tile).isIntOrFloat())
    return std::nullopt;
  return getLayout(tile, partition).size(Level::Register) * 8 *
         getStorageBytes(getElementTypeOrSelf(tile));
}

/// The registers that `loop` leaves a thread. Beside its tiles it holds the
/// operands of one step of an MMA along K.
static int64_t countSpareRegisters(scf::ForOp loop, const Chip &chip,
                                   Partition partition) {
  int64_t limit = std::min(
      chip.registersPerCU / partition.threads(),
      std::max(chip.maxRegistersPerThread, chip.largeRegistersPerThread));
  return limit - estimateRegisters(loop, partition.subgroups) -
         countFragmentRegisters(loop);
}

/// Loads into registers run one iteration ahead, as far as there is room.
static void planPrefetches(scf::ForOp loop,
                           function_ref<bool(Operation *)> canRunAhead) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  const Chip &chip = *simt::getChip(kernel);
  Partition partition = *getPartition(kernel);
  auto prefetch = [&](Operation *load, int64_t &spareBits) {
    OpPlan plan = getOpPlan(load);
    if (plan.stages ||
        !(isa<tt::LoadOp>(load) || plan.transfer == Transfer::Registers))
      return;
    std::optional<int64_t> bits = getHeldBits(load, partition);
    if (!bits || *bits > spareBits || !canRunAhead(load))
      return;
    spareBits -= *bits;
    setInPlan(load, &OpPlan::stages, 2);
  };

  // What a loop computes on may take a quarter of a thread's registers.
  int64_t quarterBits = chip.maxRegistersPerThread * 32 / 4,
          spareBits = quarterBits;
  auto mmas = loop.getOps<MmaOp>();
  // Here operands come this way too, and their prefetch is not worth a spill.
  if (!chip.hasAsyncCopy && !mmas.empty()) {
    int64_t wantedBits = 0;
    for (MmaOp mma : mmas)
      for (Operation *load : findFeedingLoads(mma))
        if (!getOpPlan(load).stages)
          wantedBits += getHeldBits(load, partition).value_or(0);
    if (std::min(wantedBits, spareBits) >
        32 * countSpareRegisters(loop, chip, partition))
      return;
  }
  for (MmaOp mma : mmas)
    for (Operation *load : findFeedingLoads(mma))
      prefetch(load, spareBits);

  Plan plan = getPlan(kernel);
  if (!plan.prefetchLoads.value_or(true))
    return;
  if (!mmas.empty()) {
    int64_t limit = getRegisterLimit(kernel);
    int64_t free = limit - estimateRegisters(loop, partition.subgroups) -
                   countFragmentRegisters(loop);
    // The estimate may be short by about as much as these loads could take.
    if (!chip.hasAsyncCopy)
      free = countSpareRegisters(loop, chip, partition) - prefetchRegisters -
             (quarterBits - spareBits) / 32;
    spareBits = std::min(spareBits, 32 * std::min(free, prefetchRegisters));
  }
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    if (isGlobal(load.getPtr()))
      prefetch(load, spareBits);
}

void planner::planPipelines(tt::FuncOp kernel) {
  SmallVector<AsyncLoadOp> loads = getAsyncLoads(kernel);
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (isPipelined(loop))
      loops.push_back(loop);
  });
  if (loads.empty() && loops.empty())
    return;

  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  bool mayCopy = getPlan(kernel).transfer != Transfer::Registers;
  for (AsyncLoadOp load : loads)
    if (!getOpPlan(load).transfer)
      setInPlan(load, &OpPlan::transfer,
                mayCopy && canCopyAsync(load, addresses) ? Transfer::Async
                                                         : Transfer::Registers);

  for (scf::ForOp loop : loops) {
    auto canRunAhead = [&](Operation *load) {
      return AddressSlice::find(loop, load, dependences).has_value();
    };
    auto copies = llvm::filter_to_vector(
        loop.getOps<AsyncLoadOp>(), [&](AsyncLoadOp load) {
          OpPlan plan = getOpPlan(load);
          return plan.transfer == Transfer::Async && !plan.stages &&
                 canRunAhead(load);
        });
    if (!copies.empty()) {
      StageBudget budget(loop, copies);
      if (budget.isHiddenByOccupancy()) {
        for (AsyncLoadOp load : copies)
          addRemark(load, "is not pipelined: many small blocks hide its wait");
        continue;
      }
      if (budget.wantsSecondBlock())
        setInPlan(kernel, &Plan::blocks, 2);
      unsigned stages = budget.chooseStages();
      if (getPlan(kernel).alone && simt::hasFallback(kernel) &&
          !budget.leavesRoom(stages))
        simt::narrowGuard(kernel, fitsWaves(kernel, 1));
      for (AsyncLoadOp load : copies)
        setInPlan(load, &OpPlan::stages, stages);
    }
    planPrefetches(loop, canRunAhead);
  }
}
