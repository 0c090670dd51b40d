//===- BlockMemory.h - Memory as a block's threads see it -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H
#define KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H

#include "../Memory.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace kiln::exec {

/// An op that accesses memory, each time at a multiple of its size.
struct AccessSite {
  static constexpr unsigned maxBytes = 16;

  mlir::Operation *op;
  unsigned bytes;
  bool isShared;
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
    /// It is an asynchronous copy that has not been awaited.
    bool isInFlight : 1;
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
  static constexpr Word sharedBase = 0x1080;

  GlobalMemory &memory;
  Dim3 grid;
  Dim3 block;
  /// Decoding fills these in.
  llvm::SmallVector<SharedRange> sharedRanges = {};
  unsigned globalGranule = AccessSite::maxBytes;
  unsigned sharedGranule = AccessSite::maxBytes;

  std::optional<Shadow<ThreadCell>> shadow = std::nullopt;
  Time clock = 0;

  unsigned getThreads() const { return block[0] * block[1] * block[2]; }
  Dim3 getThreadId(unsigned thread) const;
  uint64_t getSharedSize() const;
};

/// Holds a block's shared memory, and makes and checks all of its accesses.
///
/// Two threads' accesses are ordered if a barrier lies between them, or a
/// release by the first thread and an acquire by the second. The lanes of a
/// subgroup are threads like any others. Blocks are not checked against each
/// other: their races are the source's, which the interpreter finds.
class BlockMemory {
public:
  /// `worker` tells apart the blocks that run at one time.
  BlockMemory(DeviceState &device, unsigned worker);

  void start(Dim3 blockId);
  void onBarrier();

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
  /// Lands the asynchronous writes of `thread`.
  void awaitWrites(unsigned thread);

  /// Replaces the value at `address` by `update` of it.
  mlir::LogicalResult update(const AccessSite &site, unsigned thread,
                             Word address, bool acquires, bool releases,
                             llvm::function_ref<Word(Word)> update);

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

  std::optional<Target> resolve(const AccessSite &site, unsigned thread,
                                Word address, AccessKind kind);
  bool isUnordered(const Access &earlier, const Access &later) const;
  mlir::LogicalResult checkValue(const Target &target, const ThreadCell &cell);
  mlir::LogicalResult checkReads(const Target &target, const ThreadCell &cell);

  mlir::InFlightDiagnostic report(const Target &target,
                                  llvm::StringRef problem) const;
  mlir::LogicalResult reportRace(const Target &target,
                                 const Access &earlier) const;

  DeviceState &device;
  unsigned worker;
  Dim3 blockId = {0, 0, 0};
  Time startTime = 0;
  Time barrierTime = 0;

  std::vector<uint8_t> shared;
  std::vector<ThreadCell> sharedCells;
  /// For each thread.
  std::vector<AtomicHistory> atomics;
  std::vector<std::vector<ThreadCell *>> inFlight;
  /// Threads that have written, since the last barrier, the value that another
  /// thread had already written to a cell. They may read it.
  llvm::DenseSet<std::pair<const ThreadCell *, unsigned>> fellowWriters;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_BLOCKMEMORY_H
