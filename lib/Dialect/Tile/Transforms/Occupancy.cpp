//===- Occupancy.cpp - Blocks to a compute unit ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Occupancy.h"
#include "MatrixChoice.h"
#include "SharedTiles.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static RegisterSplit splitRegisters(tt::FuncOp kernel, unsigned blocks) {
  constexpr unsigned granule = 8, leanFeeder = 24, roomyFeeder = 40,
                     roomyWorker = 208;
  const Chip &chip = *simt::getChip(kernel);
  unsigned workers = *getSubgroups(kernel), feeders = getProducerWarps(kernel);
  auto roundDown = [&](unsigned count) -> unsigned {
    return llvm::alignDown(std::min(count, chip.maxRegistersPerThread),
                           granule);
  };
  // Subgroups are dealt to the schedulers, and each has its own registers.
  constexpr unsigned schedulers = 4;
  unsigned subgroups = llvm::alignTo(blocks * (workers + feeders), schedulers);
  unsigned atEntry =
      roundDown(chip.registersPerCU / (subgroups * chip.subgroupSize));
  // Only a whole team can give registers away.
  if (feeders == 1)
    return {atEntry, atEntry, atEntry};
  auto leave = [&](unsigned feeder) {
    return RegisterSplit{
        atEntry, feeder,
        roundDown(atEntry + (atEntry - feeder) * feeders / workers)};
  };
  return leave(roomyFeeder).worker >= roomyWorker ? leave(roomyFeeder)
                                                  : leave(leanFeeder);
}

namespace {
/// What the products of a kernel ask of a thread's registers.
struct Demand {
  explicit Demand(tt::FuncOp kernel);

  unsigned atEntry = 0;
  /// The most that the products of one block hold at once.
  unsigned held = 0;
  /// The part of that which is sums.
  unsigned sums = 0;
  bool hasSeveralProducts = false;
};
} // namespace

Demand::Demand(tt::FuncOp kernel) {
  DenseMap<Block *, std::pair<unsigned, unsigned>> counts;
  kernel.walk([&](MmaOp product) {
    auto &[forSums, forFactors] = counts[product->getBlock()];
    hasSeveralProducts |= forSums != 0;
    forSums += product.getAccumulatorLayout().size(Level::Register);
    if (auto left = dyn_cast<RankedTensorType>(product.getA().getType()))
      forFactors += product.getALayout().size(Level::Register) *
                    left.getElementTypeBitWidth() / 32;
    sums = std::max(sums, forSums);
    held = std::max(held, forSums + forFactors);
    atEntry = std::max(atEntry, getLeastRegisters(product.getInstruction()));
  });
}

std::optional<Occupancy>
tile::chooseOccupancy(tt::FuncOp kernel, unsigned teamSize,
                      ArrayRef<PlannedQueue> queues,
                      std::optional<unsigned> mostStages) {
  constexpr unsigned otherRegisters = 40, enoughStages = 8, fewSums = 32;
  constexpr int64_t forBarriers = 1024, leanScratch = 8 * 1024,
                    crowdingBytes = 128 * 1024, fewBytes = 8 * 1024;
  const Chip &chip = *simt::getChip(kernel);
  Demand demand(kernel);
  int64_t streamed = 0, kept = 0;
  for (PlannedQueue queue : queues)
    (queue.isStreaming ? streamed : kept) += queue.op.getBytes();

  // A second block works while the first one stores its results, and a third
  // fills the gaps between chained products. A lone feeder leaves a block more
  // registers at entry than a team of them.
  SmallVector<std::pair<unsigned, unsigned>> shares{
      {2, teamSize}, {2, 1}, {1, teamSize}};
  if (demand.hasSeveralProducts)
    shares.insert(shares.begin(), {3, teamSize});
  unsigned usualScratch = getScratchBytes(kernel);
  for (auto [blocks, feeders] : shares) {
    setProducerWarps(kernel, feeders);
    RegisterSplit registers = splitRegisters(kernel, blocks);
    bool isRoomy = demand.sums + otherRegisters <= registers.worker;
    bool canOverlap = demand.held + otherRegisters <= registers.worker;
    setScratchBytes(kernel, blocks == 1 ? usualScratch : leanScratch);
    int64_t room = getSharedAllowance(chip, blocks) - forBarriers -
                   estimateSharedBytes(kernel, {}) - kept;
    int64_t stages = room / streamed,
            fewest = blocks == 1 || demand.hasSeveralProducts ? 2 : 3;
    if (stages < fewest || registers.atEntry < demand.atEntry ||
        (!isRoomy &&
         (blocks > 1 || registers.worker < chip.maxRegistersPerThread / 2)))
      continue;

    // Small tiles are limited by the cache, which longer queues only crowd.
    int64_t enough =
        demand.sums > fewSums
            ? enoughStages
            : std::clamp<int64_t>(crowdingBytes / blocks / streamed, fewest,
                                  enoughStages);
    stages = std::min<int64_t>(stages, mostStages.value_or(enough));
    // With two stages, the next program's tiles arrive while this one runs.
    unsigned keptStages = room - stages * streamed >= kept ? 2 : 1;
    for (PlannedQueue queue : queues)
      queue.op.setStages(queue.isStreaming ? stages : keptStages);
    return Occupancy{blocks, registers, canOverlap,
                     demand.hasSeveralProducts && streamed <= fewBytes};
  }
  return std::nullopt;
}
