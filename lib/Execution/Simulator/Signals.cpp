//===- Signals.cpp - Barriers that order part of a block ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signals.h"

using namespace kiln;
using namespace kiln::exec;

static void join(Signal::Clock &clock, const Signal::Clock &other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (auto [time, otherTime] : llvm::zip(clock, other))
    time = std::max(time, otherTime);
}

void Signals::advance(Signal::Clock &clock, unsigned source, Time now) const {
  clock.resize(std::max(clock.size(), getIndex(source) + 1));
  clock[getIndex(source)] = now;
}

void Signals::start(unsigned subgroups) {
  signals.clear();
  clocks.assign(subgroups, {});
  acquired.assign(subgroups, {});
  released = releaseTimes = {};
}

Signal &Signals::define(Word key, unsigned count) {
  Signal *old = find(key);
  unsigned source = old ? old->source : clocks.size() + signals.size();
  return signals[key] = {source, count, count};
}

Signal *Signals::find(Word key) {
  auto found = signals.find(key);
  return found == signals.end() ? nullptr : &found->second;
}

void Signals::endPhaseIfComplete(Signal &signal) {
  if (signal.missingArrivals != 0 || signal.missingBytes != 0)
    return;
  signal.missingArrivals = signal.count;
  signal.published = signal.arrived;
  ++signal.phase;
  ++version;
}

bool Signals::arrive(Signal &signal, unsigned subgroup, unsigned count,
                     int64_t bytes, Time now) {
  if (signal.missingArrivals < count)
    return false;
  join(signal.arrived, clocks[subgroup]);
  join(signal.arrived, acquired[subgroup]);
  advance(signal.arrived, subgroup, now);
  signal.missingArrivals -= count;
  signal.missingBytes += bytes;
  endPhaseIfComplete(signal);
  return true;
}

void Signals::deliver(Signal &signal, int64_t bytes, Time now) {
  advance(signal.arrived, signal.source, now);
  signal.missingBytes -= bytes;
  endPhaseIfComplete(signal);
}

void Signals::track(Signal &signal, unsigned source, Time now) const {
  advance(signal.arrived, source, now);
}

void Signals::observe(const Signal &signal, unsigned subgroup) {
  join(clocks[subgroup], signal.published);
}

void Signals::onSubgroupBarrier(unsigned subgroup, Time now) {
  join(clocks[subgroup], acquired[subgroup]);
  advance(clocks[subgroup], subgroup, now);
}

void Signals::onRelease(unsigned subgroup, Time now) {
  join(released, clocks[subgroup]);
  advance(releaseTimes, subgroup, now);
}

void Signals::onAcquire(unsigned subgroup) {
  join(clocks[subgroup], released);
  acquired[subgroup] = releaseTimes;
}

void Signals::onBlockBarrier(Time now) {
  Signal::Clock all;
  for (const Signal::Clock &clock : clocks)
    join(all, clock);
  for (unsigned subgroup = 0; subgroup < clocks.size(); ++subgroup)
    advance(all, subgroup, now);
  llvm::fill(clocks, all);
}

void Signals::onClusterBarrier(const Signals &other) {
  for (Signal::Clock &clock : clocks)
    join(clock, other.clocks.front());
}
