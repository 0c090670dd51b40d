//===- GridOrder.h - What orders the accesses of two blocks -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_GRIDORDER_H
#define KILN_LIB_EXECUTION_SIMULATOR_GRIDORDER_H

#include "../Memory.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

#include <queue>

namespace kiln::exec {

/// The happens-before relation between blocks. A release publishes what its
/// thread has done, and what its block did before the last barrier. An acquire
/// of the same address passes that to its thread, and at the next barrier to
/// the whole block.
///
/// Vector clocks would cost every atomic a word for each block. So releases
/// form a graph, which a block explores only when it touches what another has.
class GridOrder {
public:
  /// A thread of the block that a worker runs at some time.
  struct Actor {
    unsigned worker;
    unsigned thread;
    Time time;
  };

  /// What a release publishes: the accesses of its thread, and those of the
  /// rest of its block, before these times.
  struct Past {
    Time ofThread, ofBlock;
  };

  Past getPast(Actor actor) const {
    return {actor.time, workers[actor.worker].barrierTime};
  }

  void start(unsigned worker, Dim3 id, Time now);
  void onBarrier(unsigned worker, Time now);
  void acquire(Actor actor, const void *location);
  void release(Actor actor, const void *location, Past past);
  /// Later acquires of `location` learn nothing from its releases so far.
  void forget(const void *location) { lastReleases.erase(location); }
  /// Takes all that was done before `now` as ordered.
  void orderAll(Time now);

  /// Whether what `earlier` did happens before what `later` does now.
  bool orders(Actor earlier, Actor later);
  bool isOrderedForAll(Time time) const { return time < allOrdered; }

  Dim3 getBlockId(Actor actor) const { return findStart(actor).id; }

private:
  /// An index into `releases`. A later release has a higher one.
  using ReleaseId = uint32_t;

  /// A block is known by the time at which it started.
  struct Start {
    Time time;
    Dim3 id;
  };

  struct Release {
    Time block;
    unsigned thread;
    Time time;
    Past past;
    /// The releases that happen before it.
    llvm::SmallVector<ReleaseId, 2> parents;
  };

  /// The part of a vector clock that has been asked for so far.
  struct LazyClock {
    /// How many of its block's acquired releases it stands for.
    size_t roots = 0;
    llvm::DenseSet<ReleaseId> reached;
    std::priority_queue<ReleaseId> unexplored;
    /// The times before which a block's accesses, and a thread's, are ordered.
    llvm::DenseMap<Time, Time> blocks;
    llvm::DenseMap<std::pair<Time, unsigned>, Time> threads;
  };

  struct RunningBlock {
    llvm::SetVector<ReleaseId> acquired;
    /// How many of those lie before the last barrier, and the last release.
    size_t beforeBarrier = 0, beforeRelease = 0;
    /// The threads that have acquired since the last barrier.
    llvm::DenseSet<unsigned> acquirers;
    std::optional<ReleaseId> lastRelease;
    LazyClock ofAll, ofAcquirers;
  };

  struct WorkerState {
    std::vector<Start> starts;
    Time barrierTime = 0;
    RunningBlock block;
  };

  const Start &findStart(Actor actor) const;
  bool covers(LazyClock &clock, llvm::ArrayRef<ReleaseId> roots, Actor earlier);
  /// Drops all records once they pass a budget, so that huge launches still
  /// run, with fewer checks.
  void keepToBudget(Time now);

  std::vector<WorkerState> workers;
  std::vector<Release> releases;
  /// The last release of each address. Other atomics there do not hide it.
  llvm::DenseMap<const void *, ReleaseId> lastReleases;
  Time allOrdered = 0;
  size_t records = 0;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_GRIDORDER_H
