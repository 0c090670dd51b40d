//===- BlockMemory.h - Memory as a block's threads see it -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H
#define KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H

#include "../Memory.h"

#include "GridOrder.h"
#include "Signals.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::exec {

/// An op that accesses memory, each time at a multiple of its size.
struct AccessSite {
  static constexpr unsigned maxBytes = 16;

  mlir::Operation *op;
  unsigned bytes;
  bool isShared;
  /// The address says whose shared memory it is.
  bool isRemote = false;
};

/// The history of one granule of memory. The narrowest access is one granule.
struct ThreadCell {
  struct Access {
    /// Null if there has been no access.
    mlir::Operation *op;
    Time time;
    uint32_t thread : 14;
    uint32_t worker : 14;
    AccessKind kind : 2;
    /// It is an asynchronous copy that is still in flight.
    bool isInFlight : 1;
    bool changesMemory : 1;
  };

  Access write;
  /// The last access since then that left the value as it was, and the last by
  /// another thread.
  Access read, otherRead;
};

/// What all blocks of a hardware launch have in common.
struct DeviceState {
  /// A part of shared memory: the dynamic one, or a workgroup attribution.
  struct SharedRange {
    uint64_t offset;
    uint64_t bytes;
  };
  /// The address of shared memory's first byte.
  static constexpr Word sharedBase = 0x1400;
  /// A cluster's blocks have theirs at the further multiples of this.
  static constexpr Word clusterStride = 1 << 24;
  static Word mapShared(Word own, Word rank) {
    return own + (rank + 1) * clusterStride;
  }

  GlobalMemory &memory;
  Dim3 grid;
  Dim3 block;
  unsigned lanes;
  /// Decoding fills these in.
  llvm::SmallVector<SharedRange> sharedRanges = {};
  unsigned globalGranule = AccessSite::maxBytes;
  unsigned sharedGranule = AccessSite::maxBytes;

  std::optional<Shadow<ThreadCell>> shadow = std::nullopt;
  GridOrder order = {};
  Time clock = 0;

  unsigned getThreads() const { return block[0] * block[1] * block[2]; }
  Dim3 getThreadId(unsigned thread) const;
  uint64_t getSharedSize() const;
};

/// What an atomic orders.
struct AtomicOrder {
  bool acquires;
  bool releases;
  /// Its scope is wider than the block.
  bool bindsOtherBlocks;
};

/// What goes on reading shared memory after its instruction.
enum class AsyncReader : uint8_t { Wgmma, TMA };

/// Holds a block's shared memory, and makes and checks all of its accesses.
///
/// Two threads' accesses are ordered if a barrier lies between them, or a
/// release by the first thread and an acquire by the second. The lanes of a
/// subgroup are threads like any others. Between blocks, `GridOrder` decides,
/// and a write that leaves memory as it was races with no read.
class BlockMemory {
public:
  /// `worker` tells apart the blocks that run at one time.
  BlockMemory(DeviceState &device, unsigned worker);

  void start(Dim3 blockId);
  void onBarrier();
  void onSubgroupBarrier(unsigned thread) {
    signals.onSubgroupBarrier(getSubgroup(thread), tick());
  }
  /// For a barrier of any kind: a time that is later than every access so far.
  Time tick() {
    device.order.onBarrier(worker, ++device.clock);
    return device.clock;
  }
  /// For a fence, or a flag that is polled without atomics. What these order is
  /// not followed, so all that other blocks have done is taken as ordered.
  void orderAllBlocks() { device.order.orderAll(++device.clock); }
  unsigned getSubgroup(unsigned thread) const { return thread / device.lanes; }

  Dim3 getBlockId() const { return blockId; }
  /// Such as "thread 37", and "thread 37 of block (1, 0, 0)".
  std::string describeThread(unsigned thread) const;
  std::string describe(unsigned thread) const;
  llvm::ArrayRef<uint8_t> getSharedBytes() const { return shared; }

  /// The functions below fail after they have emitted a diagnostic. This one
  /// returns the bytes at `address`, or null. A volatile read races with
  /// nothing.
  const uint8_t *read(const AccessSite &site, unsigned thread, Word address,
                      bool isVolatile = false);
  mlir::LogicalResult write(const AccessSite &site, unsigned thread,
                            Word address, const uint8_t *data,
                            bool isAsync = false);
  /// Makes a group of the asynchronous writes of `thread` since the last.
  void commitWrites(unsigned thread);
  /// Lands them all, or all groups but the `pending` last.
  void waitForWrites(unsigned thread, std::optional<unsigned> pending);

  /// Makes what `thread` has written visible to wgmma and TMA.
  void fence(unsigned thread) { threads[thread].fenceTime = ++device.clock; }
  /// Like read, for wgmma or TMA, which go on reading until they are waited
  /// for.
  const uint8_t *startRead(AsyncReader reader, const AccessSite &site,
                           unsigned thread, Word address);
  void commitReads(AsyncReader reader, unsigned thread);
  unsigned getCommittedReads(AsyncReader reader, unsigned thread) {
    return getReads(reader, thread).committed;
  }
  mlir::LogicalResult waitForReads(AsyncReader reader, unsigned thread,
                                   unsigned pending);
  /// Like read and write, for a copy that `thread` starts, and that has ended
  /// for those who wait for `signal`. tcgen05 reads shared memory in this way.
  const uint8_t *copyFrom(const AccessSite &site, unsigned thread, Word address,
                          const Signal &signal);
  /// `thread` is one of `sender`, a block of the cluster.
  mlir::LogicalResult copyIn(const AccessSite &site, const BlockMemory &sender,
                             unsigned thread, Word address, const uint8_t *data,
                             const Signal &signal);

  /// Replaces the value at `address` by `update` of it.
  mlir::LogicalResult update(const AccessSite &site, unsigned thread,
                             Word address, AtomicOrder order,
                             llvm::function_ref<Word(Word)> update);

  // ClusterMemory.cpp
  void joinCluster(llvm::ArrayRef<BlockMemory *> blocks);
  /// The block whose shared memory a remote `address` is in. It must have
  /// written there before a barrier of the cluster.
  BlockMemory *requireOwner(const AccessSite &site, unsigned thread,
                            Word address);
  /// The block must see `signal` end its phase before it ends itself.
  void expectMulticast(mlir::Operation *op, const Signal &signal) {
    multicasts[signal.source] = {op, device.clock};
  }
  /// For all blocks of the cluster, once each has passed it as a barrier of its
  /// own.
  void onClusterBarrier();
  /// Checks that no other block may still be using this one's memory.
  mlir::LogicalResult checkEnd() const;

  Signals signals;

private:
  using Access = ThreadCell::Access;

  /// One thread's access, once its address has been checked.
  struct Target {
    const AccessSite &site;
    Word address;
    Access access;
    uint8_t *data;
    llvm::MutableArrayRef<ThreadCell> cells;
  };

  /// Asynchronous accesses in their groups, of which the last is open.
  template <typename T>
  using Groups = llvm::SmallVector<std::vector<T>, 0>;
  struct StartedRead {
    AccessSite site;
    Word address;
    Time time;
  };
  struct StartedReads {
    Groups<StartedRead> groups = Groups<StartedRead>(1);
    unsigned committed = 0;
  };
  struct AsyncState {
    Groups<ThreadCell *> writes = Groups<ThreadCell *>(1);
    std::array<StartedReads, 2> reads;
    Time fenceTime = 0;
  };

  struct RemoteRead {
    mlir::Operation *op;
    Dim3 block;
  };

  struct Multicast {
    mlir::Operation *op;
    Time time;
  };

  const uint8_t *readRemote(const AccessSite &site, unsigned thread,
                            Word address);
  mlir::LogicalResult checkRemoteReads(const Target &target,
                                       const ThreadCell &cell) const;
  mlir::LogicalResult checkMulticast(const BlockMemory &sender,
                                     const Target &target,
                                     const ThreadCell &cell) const;
  std::optional<Target> resolve(const AccessSite &site, unsigned thread,
                                Word address, AccessKind kind);
  StartedReads &getReads(AsyncReader reader, unsigned thread) {
    return threads[thread].reads[llvm::to_underlying(reader)];
  }
  /// TMA's accesses have the numbers of threads beyond the block.
  bool isByTMA(const Access &access) const {
    return signals.isCopy(getSubgroup(access.thread));
  }
  Access asByTMA(Access access, const Signal &signal) const {
    access.thread = signal.source * device.lanes;
    return access;
  }
  bool isByThisBlock(const Access &access) const {
    return access.time >= startTime && access.worker == worker;
  }
  bool isByOtherBlock(const Access &access) const {
    return access.op && !isByThisBlock(access);
  }
  /// Whether barriers and signals order `earlier`, which this block made,
  /// before what `thread` of `block` does now.
  bool isSeenBy(const Access &earlier, const BlockMemory &block,
                unsigned thread) const {
    return signals.orders(getSubgroup(earlier.thread), earlier.time,
                          block.signals.getClock(getSubgroup(thread)));
  }
  bool isUnordered(const Access &earlier, const Access &later) const;
  mlir::LogicalResult checkValue(const Target &target, const ThreadCell &cell);
  mlir::LogicalResult checkFenced(const Target &target);
  mlir::LogicalResult checkReads(const Target &target, const ThreadCell &cell);
  mlir::LogicalResult checkOtherBlock(const Target &target,
                                      const Access &earlier);
  mlir::LogicalResult recordRead(const Target &target, const Access &reader);
  mlir::LogicalResult recordWrite(const Target &target, ThreadCell &cell,
                                  bool changesMemory);
  void addReader(ThreadCell &cell, const Access &access) const;
  void acquire(const Target &target, AtomicOrder order);
  void release(const Target &target, AtomicOrder order);

  mlir::InFlightDiagnostic report(const Target &target,
                                  llvm::StringRef problem) const;
  mlir::LogicalResult reportRace(const Target &target,
                                 const Access &earlier) const;

  DeviceState &device;
  unsigned worker;
  Dim3 blockId = {0, 0, 0};
  Time startTime = 0;

  llvm::SmallVector<BlockMemory *, 0> cluster;
  Time clusterBarrierTime = 0;
  /// The cells that have been read through the cluster since then.
  llvm::MapVector<const ThreadCell *, RemoteRead> remoteReads;
  /// The last that another block has sent, for each signal.
  std::map<unsigned, Multicast> multicasts;

  std::vector<uint8_t> shared;
  std::vector<ThreadCell> sharedCells;
  /// For each thread.
  std::vector<AtomicHistory> atomics;
  std::vector<AsyncState> threads;
  /// Threads that have written, since the last barrier, the value that another
  /// thread had already written to a cell. They may read it.
  llvm::DenseSet<std::pair<const ThreadCell *, unsigned>> fellowWriters;
  /// The cells at which, since the last barrier, one thread's atomic has
  /// followed another's. Only there is something to acquire.
  llvm::DenseSet<const ThreadCell *> contended;
  /// Where a thread has released, and changed nothing since. No other block can
  /// tell that a poll has happened, and so none relies on it until then.
  llvm::DenseMap<std::pair<const uint8_t *, unsigned>, GridOrder::Past>
      unseenReleases;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H
