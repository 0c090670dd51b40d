//===- Program.h - Kernels decoded for execution ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A program is a flat list of steps that name their operands by their place in
// a frame. It runs several lanes at once: a subgroup's threads in the
// simulator, and a combiner's independent applications in the interpreter. A
// tile program is a single lane with large values.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_PROGRAM_H
#define KILN_LIB_EXECUTION_PROGRAM_H

#include "FloatFormat.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/Support/MathExtras.h"

#include <functional>
#include <vector>

namespace kiln::exec {

/// Where a value starts in a frame. With `L` lanes, element `e` of lane `l` is
/// the word at `e * L + l` from there; an element's `L` words are a row.
using Slot = uint32_t;

using LaneMask = uint64_t;
constexpr unsigned maxLanes = 64;

/// Why a step or a frame returned.
enum class Status : uint8_t {
  Running,
  Finished,
  AtBarrier,
  /// It polls memory that something else has to change.
  Waiting,
  /// A diagnostic was emitted.
  Failed
};

class Frame;

struct Step {
  /// The op that it comes from.
  mlir::Operation *op = nullptr;
  /// Null in a branch.
  std::function<Status(Frame &)> run;

  /// A branch goes to the label `target`. If it has a condition, the lanes for
  /// which that holds go on to the next step instead.
  unsigned target = 0;
  std::optional<Slot> condition;
};

struct Program {
  /// A power of two.
  unsigned lanes = 1;
  size_t frameWords = 0;
  /// What a new frame holds, as a row's place and the value of its words.
  std::vector<std::pair<Slot, Word>> constants;
  std::vector<Step> steps;
  /// Each label's index in `steps`.
  std::vector<unsigned> labels;
};

/// The state of one execution of a program.
///
/// Lanes that disagree at a branch part ways, and those that are earliest in
/// the program run first. So lanes meet again where their paths join.
class Frame {
public:
  explicit Frame(const Program &program);

  /// Goes back to the first step, with the first `laneCount` lanes.
  void start(unsigned laneCount);

  /// Runs until a step returns something other than `Running`.
  Status resume();
  /// For a step that has to wait: the next `resume` runs it again.
  Status retry() {
    isRetrying = true;
    return Status::Waiting;
  }

  Word *operator[](Slot slot) { return &words[slot]; }

  unsigned getLanes() const { return program->lanes; }
  /// The lanes that run the current step.
  LaneMask getActive() const { return active; }
  /// The lanes that have been started.
  LaneMask getPresent() const { return present; }
  /// Whether the word at `index` in a value belongs to an active lane.
  bool isActive(size_t index) const {
    return active >> (index & (getLanes() - 1)) & 1;
  }

  /// The op at which `resume` returned, unless it finished.
  mlir::Operation *getLastOp() const { return program->steps[next - 1].op; }
  unsigned getPosition() const { return next; }

  /// Copies the active lanes' part of `count` words.
  void move(Slot to, Slot from, size_t count);

  llvm::hash_code hash() const;

private:
  struct Group {
    unsigned next;
    LaneMask lanes;
  };

  void branch(const Step &step);
  void park(Group group);

  const Program *program;
  std::vector<Word> words;
  unsigned next = 0;
  bool isRetrying = false;
  LaneMask active = 0;
  LaneMask present = 0;
  /// The lanes that are not active, with the earliest last.
  llvm::SmallVector<Group> parked;
};

/// Calls `visit` with each lane in `mask`, until it fails.
template <typename Visitor>
Status forEachLane(LaneMask mask, Visitor visit) {
  for (; mask; mask &= mask - 1)
    if (mlir::failed(visit(static_cast<unsigned>(std::countr_zero(mask)))))
      return Status::Failed;
  return Status::Running;
}

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_PROGRAM_H
