//===- BlockMemory.cpp - Memory as a block's threads see it ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockMemory.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "../Scheduler.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

Dim3 DeviceState::getThreadId(unsigned thread) const {
  return {thread % block[0], thread / block[0] % block[1],
          thread / block[0] / block[1]};
}

uint64_t DeviceState::getSharedSize() const {
  return sharedRanges.back().offset + sharedRanges.back().bytes;
}

BlockMemory::BlockMemory(DeviceState &device, unsigned worker)
    : device(device), worker(worker), shared(device.getSharedSize()),
      sharedCells(shared.size() / device.sharedGranule) {}

void BlockMemory::start(Dim3 id) {
  blockId = id;
  atomics.assign(device.getThreads(), {});
  threads.assign(device.getThreads(), {});
  remoteReads.clear();
  multicasts.clear();
  unseenReleases.clear();
  signals.start(llvm::divideCeil(device.getThreads(), device.lanes));
  // What earlier blocks left in the cells is older than this.
  startTime = ++device.clock;
  device.order.start(worker, id, startTime);
  onBarrier();
}

void BlockMemory::onBarrier() {
  fellowWriters.clear();
  contended.clear();
  signals.onBlockBarrier(tick());
}

//===----------------------------------------------------------------------===//
// Diagnostics
//===----------------------------------------------------------------------===//

std::string BlockMemory::describeThread(unsigned thread) const {
  bool isFlat = device.block[0] == device.getThreads();
  return "thread " + (isFlat ? std::to_string(thread)
                             : formatId(device.getThreadId(thread)));
}

std::string BlockMemory::describe(unsigned thread) const {
  return describeThread(thread) + " of block " + formatId(blockId);
}

InFlightDiagnostic BlockMemory::report(const Target &target,
                                       StringRef problem) const {
  InFlightDiagnostic error = target.site.op->emitError(problem);
  error << ": " << describe(target.access.thread) << getVerb(target.access.kind)
        << target.site.bytes << (target.site.bytes == 1 ? " byte" : " bytes")
        << " at ";
  if (target.site.isShared)
    error << "offset "
          << static_cast<int64_t>(target.address - DeviceState::sharedBase)
          << " of shared memory";
  else if (target.data)
    error << device.memory.describe(target.address);
  else
    error << device.memory.describeStray(target.address);
  return error;
}

LogicalResult BlockMemory::reportRace(const Target &target,
                                      const Access &earlier) const {
  if (isa<simt::TmemMmaOp>(earlier.op)) {
    InFlightDiagnostic error =
        report(target, "write during an asynchronous read");
    error.attachNote(earlier.op->getLoc())
        << "the MMA starts here, and no commit of it has been waited for";
    return error;
  }
  bool isInFlight = earlier.isInFlight || isByTMA(earlier);
  InFlightDiagnostic error =
      report(target, isInFlight ? "access before a copy has landed" : "race");
  Diagnostic &note = error.attachNote(earlier.op->getLoc());
  if (isByTMA(earlier)) {
    note << "the copy starts here, and its barrier has not been waited for";
    return error;
  }
  note << describeThread(earlier.thread);
  if (isInFlight)
    note << " starts the copy here, and has not waited for it";
  else
    note << getVerb(earlier.kind) << "there, with no barrier between";
  return error;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

std::optional<BlockMemory::Target> BlockMemory::resolve(const AccessSite &site,
                                                        unsigned thread,
                                                        Word address,
                                                        AccessKind kind) {
  Access access{site.op, device.clock, thread, worker, kind, false, false};
  Target target{site, address, access, nullptr, {}};
  bool isAligned = (address & (site.bytes - 1)) == 0;
  if (site.isShared) {
    uint64_t offset = address - DeviceState::sharedBase;
    for (auto [first, size] : device.sharedRanges)
      if (offset - first < size && size - (offset - first) >= site.bytes)
        target.data = &shared[offset];
    if (!target.data) {
      report(target, "out of bounds")
          << ", which has " << shared.size() << " bytes";
      return std::nullopt;
    }
    unsigned shift = llvm::Log2_32(device.sharedGranule);
    target.cells = {sharedCells.data() + (offset >> shift),
                    site.bytes >> shift};
  } else if (auto place = device.memory.find(address, site.bytes)) {
    target.data = place->data;
    target.cells = device.shadow->get(*place, site.bytes);
  } else {
    report(target, "out of bounds");
    return std::nullopt;
  }
  if (!isAligned) {
    report(target, "misaligned access");
    return std::nullopt;
  }
  atomics[thread].noteAccess();
  return target;
}

static bool areAtomic(const ThreadCell::Access &a,
                      const ThreadCell::Access &b) {
  return a.kind == AccessKind::Atomic && b.kind == AccessKind::Atomic;
}

/// Whether nothing orders two accesses of this block.
bool BlockMemory::isUnordered(const Access &earlier,
                              const Access &later) const {
  if (!isByThisBlock(earlier) || isSeenBy(earlier, *this, later.thread))
    return false;
  if (isByTMA(earlier))
    return true;
  return earlier.thread != later.thread && !areAtomic(earlier, later) &&
         !atomics[later.thread].follows(atomics[earlier.thread], earlier.time);
}

/// Checks that `cell` holds a value that `target` can rely on.
LogicalResult BlockMemory::checkValue(const Target &target,
                                      const ThreadCell &cell) {
  if (target.site.isShared && cell.write.time < startTime)
    return report(target, "read of unwritten shared memory");
  if (cell.write.isInFlight ||
      (isUnordered(cell.write, target.access) &&
       !fellowWriters.contains({&cell, unsigned(target.access.thread)})))
    return reportRace(target, cell.write);
  return success();
}

/// Checks that those who relied on the value of `cell` are done with it.
LogicalResult BlockMemory::checkReads(const Target &target,
                                      const ThreadCell &cell) {
  for (const Access *read : {&cell.read, &cell.otherRead})
    if (isUnordered(*read, target.access))
      return reportRace(target, *read);
  return checkRemoteReads(target, cell);
}

static GridOrder::Actor getActor(const ThreadCell::Access &access) {
  return {access.worker, access.thread, access.time};
}

/// Checks that `earlier`, if another block made it, happens before `target`.
LogicalResult BlockMemory::checkOtherBlock(const Target &target,
                                           const Access &earlier) {
  if (target.site.isShared || !isByOtherBlock(earlier) ||
      areAtomic(earlier, target.access) ||
      device.order.orders(getActor(earlier), getActor(target.access)))
    return success();
  InFlightDiagnostic error = report(target, "race");
  error.attachNote(earlier.op->getLoc())
      << (isByTMA(earlier) ? "a copy" : describeThread(earlier.thread))
      << " of block " << formatId(device.order.getBlockId(getActor(earlier)))
      << getVerb(earlier.kind) << "there, with no release and acquire between";
  return error;
}

void BlockMemory::addReader(ThreadCell &cell, const Access &access) const {
  if (cell.read.thread != access.thread || !isByThisBlock(cell.read))
    cell.otherRead = cell.read;
  cell.read = access;
}

LogicalResult BlockMemory::recordRead(const Target &target,
                                      const Access &reader) {
  for (ThreadCell &cell : target.cells) {
    if (failed(checkValue(target, cell)) ||
        (cell.write.changesMemory &&
         failed(checkOtherBlock(target, cell.write))))
      return failure();
    addReader(cell, reader);
  }
  return success();
}

/// The caller has checked it against this block's last write.
LogicalResult BlockMemory::recordWrite(const Target &target, ThreadCell &cell,
                                       bool changesMemory) {
  if (failed(checkReads(target, cell)))
    return failure();
  if (changesMemory)
    for (const Access *earlier : {&cell.write, &cell.read, &cell.otherRead})
      if (failed(checkOtherBlock(target, *earlier)))
        return failure();
  cell.write = target.access;
  cell.write.changesMemory = changesMemory;
  return success();
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

const uint8_t *BlockMemory::read(const AccessSite &site, unsigned thread,
                                 Word address, bool isVolatile) {
  if (site.isRemote)
    return readRemote(site, thread, address);
  auto target = resolve(site, thread, address, AccessKind::Read);
  if (!target)
    return nullptr;
  if (!isVolatile)
    return failed(recordRead(*target, target->access)) ? nullptr : target->data;
  auto isNews = [&](const ThreadCell &cell) {
    return isByOtherBlock(cell.write) &&
           !device.order.isOrderedForAll(cell.write.time);
  };
  if (!site.isShared &&
      (target->cells.empty() || llvm::any_of(target->cells, isNews)))
    orderAllBlocks();
  return target->data;
}

LogicalResult BlockMemory::write(const AccessSite &site, unsigned thread,
                                 Word address, const uint8_t *data,
                                 bool isAsync) {
  auto target = resolve(site, thread, address, AccessKind::Write);
  if (!target)
    return failure();
  target->access.isInFlight = isAsync;

  unsigned granule =
      site.isShared ? device.sharedGranule : device.globalGranule;
  for (auto [index, cell] : llvm::enumerate(target->cells)) {
    if (isAsync)
      threads[thread].writes.back().push_back(&cell);
    size_t first = index * granule;
    bool changesMemory =
        std::memcmp(data + first, target->data + first, granule) != 0;
    bool isInFlight = cell.write.isInFlight && cell.write.time >= startTime;
    if (!isInFlight && !isUnordered(cell.write, target->access)) {
      if (failed(recordWrite(*target, cell, changesMemory)))
        return failure();
      continue;
    }
    // Threads that hold copies of one element may all write it.
    if (cell.write.kind == AccessKind::Atomic || changesMemory)
      return reportRace(*target, cell.write);
    if (isAsync)
      continue;
    fellowWriters.insert({&cell, thread});
    addReader(cell, target->access);
  }

  if (std::memcmp(target->data, data, site.bytes) != 0) {
    std::memcpy(target->data, data, site.bytes);
    device.memory.version += !site.isShared;
  }
  return success();
}

/// Removes all closed groups but the `pending` last, and returns their members.
template <typename T>
static std::vector<T> takeOldest(SmallVectorImpl<std::vector<T>> &groups,
                                 size_t pending) {
  std::vector<T> taken;
  for (; groups.size() > pending + 1; groups.erase(groups.begin()))
    llvm::append_range(taken, groups.front());
  return taken;
}

void BlockMemory::commitWrites(unsigned thread) {
  threads[thread].writes.emplace_back();
}

void BlockMemory::waitForWrites(unsigned thread,
                                std::optional<unsigned> pending) {
  if (!pending)
    commitWrites(thread);
  for (ThreadCell *cell :
       takeOldest(threads[thread].writes, pending.value_or(0))) {
    if (!cell->write.isInFlight) {
      fellowWriters.insert({cell, thread});
      continue;
    }
    cell->write.isInFlight = false;
    cell->write.thread = thread;
    cell->write.time = device.clock;
  }
  atomics[thread].noteAccess();
}

/// Checks that an asynchronous read can see what threads have written.
LogicalResult BlockMemory::checkFenced(const Target &target) {
  for (const ThreadCell &cell : target.cells) {
    if (isByTMA(cell.write) ||
        cell.write.time < threads[cell.write.thread].fenceTime)
      continue;
    // Whoever starts a copy need not see it land, and its reader then fences.
    if (isa<simt::CopyAsyncOp>(cell.write.op) &&
        cell.write.time < threads[target.access.thread].fenceTime)
      continue;
    report(target, "missing fence").attachNote(cell.write.op->getLoc())
        << describeThread(cell.write.thread)
        << " writes there, with no 'simt.fence_shared' after it";
    return failure();
  }
  return success();
}

const uint8_t *BlockMemory::startRead(AsyncReader reader,
                                      const AccessSite &site, unsigned thread,
                                      Word address) {
  auto target = resolve(site, thread, address, AccessKind::Read);
  if (!target || !read(site, thread, address) || failed(checkFenced(*target)))
    return nullptr;
  getReads(reader, thread)
      .groups.back()
      .push_back({site, address, ++device.clock});
  return target->data;
}

void BlockMemory::commitReads(AsyncReader reader, unsigned thread) {
  getReads(reader, thread).groups.emplace_back();
  ++getReads(reader, thread).committed;
}

LogicalResult BlockMemory::waitForReads(AsyncReader reader, unsigned thread,
                                        unsigned pending) {
  for (const auto &[site, address, time] :
       takeOldest(getReads(reader, thread).groups, pending)) {
    auto target = resolve(site, thread, address, AccessKind::Read);
    if (!target)
      return failure();
    for (ThreadCell &cell : target->cells) {
      if (cell.write.time >= time) {
        InFlightDiagnostic error =
            report(*target, "write during an asynchronous read");
        error.attachNote(cell.write.op->getLoc()) << "the write";
        return error;
      }
      addReader(cell, target->access);
    }
  }
  return success();
}

const uint8_t *BlockMemory::copyFrom(const AccessSite &site, unsigned thread,
                                     Word address, const Signal &signal) {
  auto target = resolve(site, thread, address, AccessKind::Read);
  if (!target || failed(recordRead(*target, asByTMA(target->access, signal))) ||
      (site.isShared && failed(checkFenced(*target))))
    return nullptr;
  return target->data;
}

LogicalResult BlockMemory::copyIn(const AccessSite &site,
                                  const BlockMemory &sender, unsigned thread,
                                  Word address, const uint8_t *data,
                                  const Signal &signal) {
  auto target = resolve(site, thread, address, AccessKind::Write);
  if (!target)
    return failure();
  for (ThreadCell &cell : target->cells) {
    if (&sender == this && isUnordered(cell.write, target->access))
      return reportRace(*target, cell.write);
    if (failed(&sender == this ? checkReads(*target, cell)
                               : checkMulticast(sender, *target, cell)))
      return failure();
    cell.write = asByTMA(target->access, signal);
  }
  std::memcpy(target->data, data, site.bytes);
  return success();
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

void BlockMemory::acquire(const Target &target, AtomicOrder order) {
  unsigned thread = target.access.thread;
  if (target.cells.empty() || contended.contains(target.cells.data())) {
    atomics[thread].acquire(device.clock);
    signals.onAcquire(getSubgroup(thread));
  }
  if (order.bindsOtherBlocks && !target.site.isShared)
    device.order.acquire(getActor(target.access), target.data);
}

void BlockMemory::release(const Target &target, AtomicOrder order) {
  unsigned thread = target.access.thread;
  bool isLocal = !order.bindsOtherBlocks || target.site.isShared;
  // Other blocks may learn of it through any thread of this one.
  Time now = isLocal ? tick() : ++device.clock;
  atomics[thread].release(now);
  signals.onRelease(getSubgroup(thread), now);
  if (!isLocal)
    unseenReleases[{target.data, thread}] =
        device.order.getPast({worker, thread, now});
}

LogicalResult BlockMemory::update(const AccessSite &site, unsigned thread,
                                  Word address, AtomicOrder order,
                                  function_ref<Word(Word)> update) {
  auto target = resolve(site, thread, address, AccessKind::Atomic);
  if (!target)
    return failure();
  for (const ThreadCell &cell : target->cells)
    if (cell.write.kind == AccessKind::Atomic &&
        (cell.write.thread != thread || cell.write.worker != worker))
      contended.insert(&cell);
  if (order.acquires)
    acquire(*target, order);

  Word old = loadWord(target->data, site.bytes);
  bool changesMemory = storeWord(target->data, site.bytes, update(old));
  device.memory.version += changesMemory && !site.isShared;
  for (ThreadCell &cell : target->cells)
    if (failed(checkValue(*target, cell)) ||
        failed(recordWrite(*target, cell, changesMemory)))
      return failure();
  if (order.releases)
    release(*target, order);
  if (auto unseen = unseenReleases.find({target->data, thread});
      changesMemory && unseen != unseenReleases.end()) {
    device.order.release({worker, thread, ++device.clock}, target->data,
                         unseen->second);
    unseenReleases.erase(unseen);
  }
  return success();
}
