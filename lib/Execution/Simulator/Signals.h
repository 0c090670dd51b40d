//===- Signals.h - Barriers that order part of a block ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_SIGNALS_H
#define KILN_LIB_EXECUTION_SIMULATOR_SIGNALS_H

#include "../Memory.h"

#include <map>

namespace kiln::exec {

/// A barrier that counts arrivals and bytes, phase after phase.
struct Signal {
  /// For each source in the cluster, the time before which its accesses are
  /// ordered.
  using Clock = llvm::SmallVector<Time, 0>;

  /// The copies that signal it are a source of their own.
  unsigned source;
  int64_t count, missingArrivals;
  int64_t missingBytes = 0;
  unsigned phase = 0;
  /// What the arrivals so far have seen, and those up to the last phase's end.
  Clock arrived = {}, published = {};
};

/// Holds a block's signals, and the order that they give to its accesses. The
/// sources of accesses are the subgroups, and after them the signals.
class Signals {
public:
  void joinCluster(unsigned ownRank, unsigned size) {
    rank = ownRank;
    blocks = size;
  }
  void start(unsigned subgroups);

  /// Makes a signal at `key`, or resets it.
  Signal &define(Word key, unsigned count);
  Signal *find(Word key);

  /// `count` threads of `subgroup` arrive, and announce `bytes`. The signal
  /// may be another block's. Fails if the phase has had all its arrivals.
  bool arrive(Signal &signal, unsigned subgroup, unsigned count, int64_t bytes,
              Time now);
  void deliver(Signal &signal, int64_t bytes, Time now);
  /// Whoever sees the current phase of `signal` end has seen all that `source`
  /// has done by `now`.
  void track(Signal &signal, unsigned source, Time now) const;
  /// `subgroup` has seen a phase of `signal` end.
  void observe(const Signal &signal, unsigned subgroup);

  void onSubgroupBarrier(unsigned subgroup, Time now);
  void onBlockBarrier(Time now);
  /// Takes in what `other` had seen at its last block barrier.
  void onClusterBarrier(const Signals &other);
  /// Atomics pass on the order that signals have given, and the reverse.
  void onRelease(unsigned subgroup, Time now);
  void onAcquire(unsigned subgroup);

  bool isCopy(unsigned source) const { return source >= clocks.size(); }
  /// Whether the holder of `clock` has seen what `source` did at `time`.
  bool orders(unsigned source, Time time, const Signal::Clock &clock) const {
    return getIndex(source) < clock.size() && time < clock[getIndex(source)];
  }

  bool isSeenByAny(unsigned source, Time time) const {
    return llvm::any_of(clocks, [&](const Signal::Clock &clock) {
      return orders(source, time, clock);
    });
  }

  const Signal::Clock &getClock(unsigned subgroup) const {
    return clocks[subgroup];
  }
  /// Changes whenever a phase ends.
  uint64_t getVersion() const { return version; }

private:
  size_t getIndex(unsigned source) const { return source * blocks + rank; }
  void advance(Signal::Clock &clock, unsigned source, Time now) const;
  void endPhaseIfComplete(Signal &signal);

  size_t rank = 0, blocks = 1;
  std::map<Word, Signal> signals;
  std::vector<Signal::Clock> clocks;
  /// What the subgroups that have released had seen, and when they did so.
  Signal::Clock released, releaseTimes;
  /// For each subgroup, the release times that one of its threads has acquired.
  /// The others have them once the subgroup comes to a barrier.
  std::vector<Signal::Clock> acquired;
  uint64_t version = 0;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_SIGNALS_H
