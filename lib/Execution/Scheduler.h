//===- Scheduler.h - Runs a grid on one host thread -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SCHEDULER_H
#define KILN_LIB_EXECUTION_SCHEDULER_H

#include "Memory.h"
#include "Program.h"

namespace kiln::exec {

/// Runs the programs or blocks of a grid, one after another.
class Worker {
public:
  virtual ~Worker() = default;

  virtual void start(Dim3 id) = 0;
  /// Returns `Finished`, `Waiting` or `Failed`.
  virtual Status resume() = 0;

  /// Covers all that decides what it does next, apart from global memory.
  virtual llvm::hash_code hash() const = 0;
  /// `cause` ends the message. It is empty unless part of the grid has no room.
  virtual void reportDeadlock(llvm::StringRef cause) const = 0;
};

/// Decides when a worker that polls memory gives way to others.
class PollCounter {
public:
  /// Notes an atomic or a volatile load that left memory as it was.
  Status poll() { return ++count % 8 ? Status::Running : Status::Waiting; }

private:
  unsigned count = 0;
};

/// The most workers that `runGrid` creates. No chip holds more blocks.
constexpr size_t maxWorkers = 8192;

/// How many points of a grid may run at once.
struct Capacity {
  size_t count;
  /// Such as "the host holds 40 at once".
  std::string description;
};

/// Runs each point of `grid` to its end, with x varying fastest. While one
/// waits, later ones start beside it, as many as the `chip` holds, and the host
/// when each takes `workerBytes`. Fails if one does, or if they all wait for
/// ever.
mlir::LogicalResult
runGrid(Dim3 grid, const GlobalMemory &memory, size_t workerBytes,
        llvm::function_ref<std::unique_ptr<Worker>()> createWorker,
        const std::optional<Capacity> &chip = std::nullopt);

/// Such as "(3, 0, 0)".
std::string formatId(Dim3 id);

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SCHEDULER_H
