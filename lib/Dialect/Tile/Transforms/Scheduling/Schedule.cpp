//===- Schedule.cpp - Which loads run how early ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"
#include "kiln/Analysis/SharedTiles.h"

#include "llvm/ADT/MapVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static unsigned getPlannedDistance(Operation *load) {
  return getOpPlan(load).stages.value_or(1) - 1;
}

namespace {

class Scheduler {
public:
  Scheduler(scf::ForOp loop, const DependenceAnalysis &dependences)
      : loop(loop), dependences(dependences) {}

  Schedule run();

private:
  /// The loads of this kind that are to run ahead, and may.
  template <typename LoadOp>
  SmallVector<Operation *> findEarly() {
    SmallVector<Operation *> loads;
    for (Operation *load : loop.getOps<LoadOp>())
      if (getPlannedDistance(load) &&
          AddressSlice::find(loop, load, dependences))
        loads.push_back(load);
    return loads;
  }
  Prefetch group(ArrayRef<Operation *> loads, uint64_t distance) const;

  scf::ForOp loop;
  const DependenceAnalysis &dependences;
};

} // namespace

Prefetch Scheduler::group(ArrayRef<Operation *> loads,
                          uint64_t distance) const {
  Prefetch prefetch{SmallVector<Operation *>(loads),
                    *AddressSlice::find(loop, loads, dependences)};
  prefetch.distance = std::min(distance, prefetch.addresses.reach);

  // Only the indices that need no others go ahead, so two levels suffice.
  auto indices =
      llvm::filter_to_vector(prefetch.addresses.ops, [&](Operation *op) {
        return isa<tt::LoadOp>(op) && getPlannedDistance(op) &&
               llvm::none_of(AddressSlice::find(loop, op, dependences)->ops,
                             llvm::IsaPred<tt::LoadOp>);
      });
  if (!indices.empty() && prefetch.distance < prefetch.addresses.reach) {
    prefetch.indices = std::make_unique<Prefetch>(group(indices, 1));
    prefetch.addresses = *AddressSlice::find(loop, loads, dependences, indices);
  }
  return prefetch;
}

Schedule Scheduler::run() {
  Schedule schedule;
  SmallVector<Operation *> copies = findEarly<AsyncLoadOp>(),
                           loads = findEarly<tt::LoadOp>();
  // The copies of a thread complete in order, so all have the same distance.
  if (!copies.empty())
    schedule.toShared = group(copies, *llvm::min_element(llvm::map_to_vector(
                                          copies, getPlannedDistance)));

  // A load that gives others their addresses runs with those.
  auto all = llvm::to_vector(llvm::concat<Operation *>(copies, loads));
  AddressSlice addressing = *AddressSlice::find(loop, all, dependences);
  llvm::erase_if(loads, [&](Operation *op) { return addressing.contains(op); });

  // Any other starts beside the first MMA that it feeds, or else the first.
  auto mmas = llvm::to_vector(loop.getOps<MmaOp>());
  llvm::MapVector<Operation *, SmallVector<Operation *>> groups;
  for (MmaOp mma : mmas)
    for (Operation *load : findFeedingLoads(mma))
      if (auto *found = llvm::find(loads, load); found != loads.end()) {
        groups[mma].push_back(load);
        loads.erase(found);
      }
  if (!loads.empty())
    groups[mmas.empty() ? nullptr : mmas.front().getOperation()].append(loads);
  for (auto &[mma, members] : groups)
    schedule.toRegisters.emplace_back(group(members, 1)).beside =
        cast_if_present<MmaOp>(mma);
  return schedule;
}

Schedule Schedule::find(scf::ForOp loop,
                        const DependenceAnalysis &dependences) {
  return Scheduler(loop, dependences).run();
}
