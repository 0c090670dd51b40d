//===- TensorMemory.h - A block's tensor memory -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_TENSORMEMORY_H
#define KILN_LIB_EXECUTION_SIMULATOR_TENSORMEMORY_H

#include "BlockMemory.h"

#include <span>

namespace kiln::exec {

/// Holds a block's tensor memory, and checks all of its accesses by the PTX
/// manual's memory consistency model for tcgen05.
///
/// A subgroup's loads and stores count as made when it releases them. An MMA or
/// a copy is made by the tensor core, for those who wait for a later commit.
/// Either must happen before the last acquire of the subgroup that follows it.
class TensorMemory {
public:
  static constexpr unsigned lanes = 128, laneShift = 16;

  /// Who makes an access.
  struct Actor {
    mlir::Operation *op;
    unsigned thread;
    /// The thread only issues the access, and the tensor core makes it.
    bool isAsync;
  };

  explicit TensorMemory(BlockMemory &memory) : memory(memory) {}

  void start(unsigned subgroups);
  void acquire(unsigned subgroup);
  void release(unsigned subgroup);
  /// The source of the accesses that `thread` has issued.
  const Signal &getTensorCore(unsigned thread);

  /// The functions below fail after they have emitted a diagnostic.
  mlir::FailureOr<Word> allocate(const Actor &actor, unsigned count,
                                 unsigned capacity);
  mlir::LogicalResult free(const Actor &actor, Word address, unsigned count);
  mlir::LogicalResult checkFreed() const;
  /// Consecutive columns of one lane.
  mlir::LogicalResult read(const Actor &actor, Word address,
                           std::span<uint32_t> words);
  mlir::LogicalResult write(const Actor &actor, Word address,
                            std::span<const uint32_t> words);

private:
  struct Access {
    /// Null if there has been no access.
    mlir::Operation *op = nullptr;
    unsigned source = 0;
    Time time = 0;
  };
  struct Cell {
    uint32_t value = 0;
    Access write, read;
  };
  struct Subgroup {
    /// What it had seen at its last acquire.
    Signal::Clock clock;
    std::vector<Access *> unreleased;
  };

  /// The cells from `address` on. Empty after an error.
  std::span<Cell> find(const Actor &actor, Word address, size_t count);
  Access stamp(const Actor &actor);
  void record(Access &slot, const Access &access);
  mlir::LogicalResult checkOrder(const Actor &actor, Word address,
                                 const Access &earlier, const Access &later);
  mlir::InFlightDiagnostic report(const Actor &actor, Word address,
                                  llvm::StringRef problem) const;

  BlockMemory &memory;
  /// Null until the block allocates.
  mlir::Operation *allocation = nullptr;
  unsigned firstColumn = 0, columns = 0;
  std::vector<Cell> cells;
  std::vector<Subgroup> subgroups;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_TENSORMEMORY_H
