//===- Program.cpp - Kernels decoded for execution ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "llvm/Support/xxhash.h"

using namespace kiln::exec;

Frame::Frame(const Program &program)
    : program(&program), words(program.frameWords + 1) {
  for (auto [slot, value] : program.constants)
    std::fill_n(&words[slot], program.lanes, value);
}

void Frame::start(unsigned laneCount) {
  next = 0;
  active = present = llvm::maskTrailingOnes<LaneMask>(laneCount);
  parked.clear();
}

void Frame::park(Group group) {
  auto *place = llvm::find_if(
      parked, [&](const Group &other) { return other.next <= group.next; });
  if (place != parked.end() && place->next == group.next)
    place->lanes |= group.lanes;
  else
    parked.insert(place, group);
}

void Frame::branch(const Step &step) {
  LaneMask staying = 0;
  if (step.condition)
    for (unsigned lane = 0; lane < getLanes(); ++lane)
      staying |= words[*step.condition + lane] << lane;
  staying &= active;

  unsigned target = program->labels[step.target];
  if (!staying) {
    next = target;
  } else if (staying != active) {
    park({target, active & ~staying});
    active = staying;
  }
}

Status Frame::resume() {
  llvm::ArrayRef<Step> steps = program->steps;
  next -= std::exchange(isRetrying, false);
  while (true) {
    if (!parked.empty() && parked.back().next <= next) {
      park({next, active});
      Group earliest = parked.pop_back_val();
      next = earliest.next;
      active = earliest.lanes;
    }
    if (next == steps.size())
      return Status::Finished;
    const Step &step = steps[next++];
    if (!step.run)
      branch(step);
    else if (Status status = step.run(*this); status != Status::Running)
      return status;
  }
}

void Frame::move(Slot to, Slot from, size_t count) {
  if (active == present) {
    std::copy_n(&words[from], count, &words[to]);
    return;
  }
  for (size_t i = 0; i < count; ++i)
    if (isActive(i))
      words[to + i] = words[from + i];
}

llvm::hash_code Frame::hash() const {
  llvm::ArrayRef bytes(reinterpret_cast<const uint8_t *>(words.data()),
                       words.size() * sizeof(Word));
  return llvm::hash_combine(llvm::xxh3_64bits(bytes), next, active);
}
