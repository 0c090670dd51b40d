//===- GridOrder.cpp - What orders the accesses of two blocks -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GridOrder.h"

using namespace kiln;
using namespace kiln::exec;

void GridOrder::start(unsigned worker, Dim3 id, Time now) {
  if (worker >= workers.size())
    workers.resize(worker + 1);
  workers[worker].starts.push_back({now, id});
  workers[worker].block = RunningBlock();
}

void GridOrder::onBarrier(unsigned worker, Time now) {
  workers[worker].barrierTime = now;
  RunningBlock &block = workers[worker].block;
  block.beforeBarrier = block.acquired.size();
  block.acquirers.clear();
}

void GridOrder::acquire(Actor actor, const void *location) {
  auto found = lastReleases.find(location);
  if (found == lastReleases.end())
    return;
  RunningBlock &block = workers[actor.worker].block;
  block.acquirers.insert(actor.thread);
  records += block.acquired.insert(found->second);
  keepToBudget(actor.time);
}

void GridOrder::release(Actor actor, const void *location, Past past) {
  WorkerState &worker = workers[actor.worker];
  RunningBlock &block = worker.block;
  ReleaseId id = releases.size();
  Release release{
      worker.starts.back().time, actor.thread, actor.time, past, {}};
  // The block's last release stands for what it had acquired by then.
  if (std::optional<ReleaseId> last = std::exchange(block.lastRelease, id))
    release.parents.push_back(*last);
  llvm::append_range(release.parents,
                     block.acquired.getArrayRef().drop_front(std::exchange(
                         block.beforeRelease, block.acquired.size())));
  if (auto [entry, isNew] = lastReleases.try_emplace(location, id); !isNew)
    if (ReleaseId last = std::exchange(entry->second, id);
        !block.acquired.contains(last))
      release.parents.push_back(last);
  releases.push_back(std::move(release));
  ++records;
  keepToBudget(actor.time);
}

void GridOrder::orderAll(Time now) {
  allOrdered = now;
  if (!std::exchange(records, 0))
    return;
  releases.clear();
  lastReleases.clear();
  for (WorkerState &worker : workers)
    worker.block = RunningBlock();
}

void GridOrder::keepToBudget(Time now) {
  constexpr size_t budget = size_t(1) << 22;
  if (records > budget)
    orderAll(now + 1);
}

const GridOrder::Start &GridOrder::findStart(Actor actor) const {
  return *std::prev(std::ranges::upper_bound(workers[actor.worker].starts,
                                             actor.time, {}, &Start::time));
}

/// Explores the latest releases first, and none that is older than the access.
bool GridOrder::covers(LazyClock &clock, llvm::ArrayRef<ReleaseId> roots,
                       Actor earlier) {
  auto reach = [&](llvm::ArrayRef<ReleaseId> ids) {
    for (ReleaseId id : ids)
      if (clock.reached.insert(id).second)
        clock.unexplored.push(id);
  };
  auto raise = [](Time &time, Time to) { time = std::max(time, to); };

  reach(roots.drop_front(std::exchange(clock.roots, roots.size())));
  Time block = findStart(earlier).time;
  while (earlier.time >= clock.blocks.lookup(block) &&
         earlier.time >= clock.threads.lookup({block, earlier.thread})) {
    if (clock.unexplored.empty() ||
        releases[clock.unexplored.top()].time <= earlier.time)
      return false;
    const Release &release = releases[clock.unexplored.top()];
    clock.unexplored.pop();
    raise(clock.blocks[release.block], release.past.ofBlock);
    raise(clock.threads[{release.block, release.thread}],
          release.past.ofThread);
    reach(release.parents);
    ++records;
  }
  return true;
}

bool GridOrder::orders(Actor earlier, Actor later) {
  if (isOrderedForAll(earlier.time))
    return true;
  RunningBlock &block = workers[later.worker].block;
  llvm::ArrayRef<ReleaseId> acquired = block.acquired.getArrayRef();
  bool isOrdered =
      block.acquirers.contains(later.thread)
          ? covers(block.ofAcquirers, acquired, earlier)
          : covers(block.ofAll, acquired.take_front(block.beforeBarrier),
                   earlier);
  keepToBudget(later.time);
  return isOrdered;
}
