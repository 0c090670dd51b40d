//===- Occupancy.cpp - What a block with feeders gets of a compute unit ---===//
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
  unsigned workers = *getSubgroups(kernel), feeders = getFeeders(kernel);
  auto roundDown = [&](unsigned count) -> unsigned {
    return llvm::alignDown(std::min(count, chip.maxRegistersPerThread),
                           granule);
  };
  unsigned atEntry =
      roundDown(chip.registersPerUnit /
                (blocks * (workers + feeders) * chip.subgroupSize));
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
  bool hasSeveralProducts = false;
};
} // namespace

Demand::Demand(tt::FuncOp kernel) {
  DenseMap<Block *, unsigned> counts;
  kernel.walk([&](MmaOp product) {
    unsigned &count = counts[product->getBlock()];
    hasSeveralProducts |= count != 0;
    count += product.getSumLayout().size(Level::Register);
    if (auto left = dyn_cast<RankedTensorType>(product.getA().getType()))
      count += product.getALayout().size(Level::Register) *
               left.getElementTypeBitWidth() / 32;
    held = std::max(held, count);
    atEntry = std::max(atEntry, getLeastRegisters(product.getInstruction()));
  });
}

std::optional<Occupancy>
tile::chooseOccupancy(tt::FuncOp kernel, ArrayRef<PlannedQueue> queues,
                      std::optional<unsigned> mostStages) {
  constexpr unsigned otherRegisters = 40, enoughStages = 8;
  constexpr int64_t overheadPerBlock = 1024, forBarriers = 1024,
                    leanScratch = 8 * 1024;
  const Chip &chip = *simt::getChip(kernel);
  Demand demand(kernel);
  int64_t streamed = 0, kept = 0;
  for (PlannedQueue queue : queues)
    (queue.isStreaming ? streamed : kept) += queue.op.getBytes();

  // A second block works while the first one stores its results.
  unsigned usualScratch = getScratchBytes(kernel);
  for (unsigned blocks : {2, 1}) {
    RegisterSplit registers = splitRegisters(kernel, blocks);
    bool isRoomy = demand.held + otherRegisters <= registers.worker;
    setScratchBytes(kernel, blocks == 1 ? usualScratch : leanScratch);
    int64_t room =
        std::min<int64_t>(chip.maxSharedBytesPerBlock,
                          chip.sharedBytesPerUnit / blocks - overheadPerBlock) -
        forBarriers - estimateSharedBytes(kernel, {}) - kept;
    int64_t stages = room / streamed,
            fewest = blocks == 1 || demand.hasSeveralProducts ? 2 : 3;
    if (stages < fewest || registers.atEntry < demand.atEntry ||
        (!isRoomy &&
         (blocks > 1 || registers.worker < chip.maxRegistersPerThread / 2)))
      continue;

    stages = std::min<int64_t>(stages, mostStages.value_or(enoughStages));
    // With two stages, the next program's tiles arrive while this one runs.
    unsigned keptStages = room - stages * streamed >= kept ? 2 : 1;
    for (PlannedQueue queue : queues)
      queue.op.setStages(queue.isStreaming ? stages : keptStages);
    return Occupancy{blocks, registers, isRoomy};
  }
  return std::nullopt;
}
