//===- Scheduler.cpp - Runs a grid on one host thread ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduler.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

using Workers = std::vector<std::unique_ptr<Worker>>;

namespace {
/// Proves a deadlock: while memory stays the same, the workers come back to a
/// state that they were in before. This is Brent's cycle detection.
class CycleDetector {
public:
  bool isInCycle(const Workers &workers) {
    // Hashing is slow, and most waits are short.
    if (++rounds % 16)
      return false;
    llvm::hash_code state(0);
    for (const auto &worker : workers)
      state = llvm::hash_combine(state, worker->hash());
    if (state == checkpoint)
      return true;
    if (llvm::isPowerOf2_64(rounds))
      checkpoint = state;
    return false;
  }

private:
  uint64_t rounds = 0;
  std::optional<llvm::hash_code> checkpoint;
};

/// Decides how many workers start in a round in which none has finished.
class Admission {
public:
  /// Each round resumes them all, so a grid-wide barrier would take quadratic
  /// time if they came one by one. They do come so while the oldest makes
  /// progress.
  size_t countNewcomers(const Workers &workers) {
    constexpr size_t few = 16;
    if (workers.size() < few)
      return 1;
    llvm::hash_code state = workers.front()->hash();
    return std::exchange(oldest, state) == state ? workers.size() : 1;
  }

private:
  std::optional<llvm::hash_code> oldest;
};
} // namespace

/// Moves to the next point. Returns false after the last.
static bool advance(Dim3 &id, Dim3 grid) {
  for (auto [index, size] : llvm::zip_equal(id, grid)) {
    if (++index < size)
      return true;
    index = 0;
  }
  return false;
}

LogicalResult
exec::runGrid(Dim3 grid, const GlobalMemory &memory, size_t workerBytes,
              function_ref<std::unique_ptr<Worker>()> createWorker,
              const std::optional<Capacity> &chip) {
  constexpr size_t budgetBytes = size_t(2) << 30;
  size_t onHost =
      std::clamp<size_t>(budgetBytes / (workerBytes + 1), 2, maxWorkers);
  Capacity capacity =
      chip && chip->count <= onHost
          ? *chip
          : Capacity{onHost,
                     llvm::formatv("the host has room to run only {0} at once",
                                   onHost)};

  Workers resident, idle;
  CycleDetector detector;
  Admission admission;
  Dim3 nextId = {0, 0, 0};
  bool hasNext = !llvm::is_contained(grid, 0);
  bool wasStalled = false;
  while (hasNext || !resident.empty()) {
    bool admits = hasNext && resident.size() < capacity.count &&
                  (resident.empty() || wasStalled);
    size_t newcomers = admits ? std::min(admission.countNewcomers(resident),
                                         capacity.count - resident.size())
                              : 0;
    for (; newcomers && hasNext; --newcomers) {
      if (idle.empty())
        idle.push_back(createWorker());
      resident.push_back(std::move(idle.back()));
      idle.pop_back();
      resident.back()->start(nextId);
      hasNext = advance(nextId, grid);
    }

    uint64_t version = memory.version;
    for (std::unique_ptr<Worker> &worker : resident) {
      Status status = worker->resume();
      if (status == Status::Failed)
        return failure();
      if (status == Status::Finished)
        idle.push_back(std::move(worker));
    }
    wasStalled = std::erase(resident, nullptr) == 0;

    if (admits || !wasStalled || version != memory.version) {
      detector = {};
    } else if (detector.isInCycle(resident)) {
      resident.front()->reportDeadlock(
          hasNext ? llvm::formatv("; {0} cannot start, as {1}",
                                  formatId(nextId), capacity.description)
                        .str()
                  : "");
      return failure();
    }
  }
  return success();
}

std::string exec::formatId(Dim3 id) {
  return llvm::formatv("({0}, {1}, {2})", id[0], id[1], id[2]);
}
