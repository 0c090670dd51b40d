//===- TensorMemory.cpp - A block's tensor memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TensorMemory.h"
#include "../Scheduler.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

/// The time of an access that its subgroup has not released.
static constexpr Time never = std::numeric_limits<Time>::max();

void TensorMemory::start(unsigned count) {
  allocation = nullptr;
  columns = 0;
  subgroups.assign(count, {});
}

void TensorMemory::acquire(unsigned subgroup) {
  subgroups[subgroup].clock = memory.signals.getClock(subgroup);
}

void TensorMemory::release(unsigned subgroup) {
  Time now = memory.tick();
  for (Access *access : std::exchange(subgroups[subgroup].unreleased, {}))
    if (access->source == subgroup)
      access->time = now;
}

/// It is a signal at an address that neither shared memory nor a numbered
/// barrier has.
const Signal &TensorMemory::getTensorCore(unsigned thread) {
  Word key = ~Word{thread};
  const Signal *known = memory.signals.find(key);
  return known ? *known : memory.signals.define(key, /*count=*/1);
}

InFlightDiagnostic TensorMemory::report(const Actor &actor, Word address,
                                        StringRef problem) const {
  return actor.op->emitError(problem)
         << ": " << memory.describe(actor.thread) << " accesses lane "
         << (address >> laneShift) << ", column "
         << static_cast<int64_t>(address % (1U << laneShift)) - firstColumn
         << " of its tensor memory";
}

/// Other blocks may hold the first columns, so the block gets the last.
FailureOr<Word> TensorMemory::allocate(const Actor &actor, unsigned count,
                                       unsigned capacity) {
  if (allocation)
    return actor.op->emitError("a block can allocate tensor memory only once");
  if (count > capacity)
    return actor.op->emitError("tensor memory has only ")
           << capacity << " columns";
  allocation = actor.op;
  columns = count;
  firstColumn = capacity - count;
  cells.assign(size_t{lanes} * columns, {});
  return Word{firstColumn};
}

LogicalResult TensorMemory::free(const Actor &actor, Word address,
                                 unsigned count) {
  if (address != firstColumn || count != columns)
    return actor.op->emitError("these columns are not the block's allocation");
  Access access = stamp(actor);
  for (auto [index, cell] : llvm::enumerate(cells)) {
    Word place = address + (index / columns << laneShift) + index % columns;
    if (failed(checkOrder(actor, place, cell.write, access)) ||
        failed(checkOrder(actor, place, cell.read, access)))
      return failure();
  }
  columns = 0;
  return success();
}

LogicalResult TensorMemory::checkFreed() const {
  if (columns == 0)
    return success();
  return allocation->emitError("block ")
         << formatId(memory.getBlockId())
         << " ends without freeing its tensor memory";
}

std::span<TensorMemory::Cell> TensorMemory::find(const Actor &actor,
                                                 Word address, size_t count) {
  constexpr unsigned quarters = 4, ownLanes = lanes / quarters;
  Word lane = address >> laneShift;
  Word column = address % (1U << laneShift) - firstColumn;
  if (lane >= lanes || column >= columns || count > columns - column) {
    report(actor, address, "out of bounds")
        << ", which has " << columns << " columns";
    return {};
  }
  unsigned quarter = memory.getSubgroup(actor.thread) % quarters;
  if (!actor.isAsync && lane / ownLanes != quarter) {
    report(actor, address, "out of reach")
        << ", but its subgroup has the " << ownLanes << " lanes from "
        << quarter * ownLanes << " on";
    return {};
  }
  return std::span(cells).subspan(lane * columns + column, count);
}

TensorMemory::Access TensorMemory::stamp(const Actor &actor) {
  if (actor.isAsync)
    return {actor.op, getTensorCore(actor.thread).source, memory.tick()};
  return {actor.op, memory.getSubgroup(actor.thread), never};
}

void TensorMemory::record(Access &slot, const Access &access) {
  slot = access;
  if (access.time == never)
    subgroups[access.source].unreleased.push_back(&slot);
}

LogicalResult TensorMemory::checkOrder(const Actor &actor, Word address,
                                       const Access &earlier,
                                       const Access &later) {
  if (!earlier.op || (earlier.source == later.source && earlier.time != never))
    return success();
  const Subgroup &own = subgroups[memory.getSubgroup(actor.thread)];
  if (memory.signals.orders(earlier.source, earlier.time, own.clock))
    return success();
  InFlightDiagnostic error = report(actor, address, "race");
  Diagnostic &note = error.attachNote(earlier.op->getLoc());
  if (memory.signals.isCopy(earlier.source))
    note << "the tensor core does here, with no commit, wait and "
            "'simt.tmem_acquire' between";
  else
    note << "subgroup " << earlier.source
         << " does here, with no 'simt.tmem_release', barrier and "
            "'simt.tmem_acquire' between";
  return error;
}

LogicalResult TensorMemory::read(const Actor &actor, Word address,
                                 std::span<uint32_t> words) {
  std::span<Cell> found = find(actor, address, words.size());
  if (found.empty())
    return failure();
  Access access = stamp(actor);
  for (auto [column, cell, word] : llvm::enumerate(found, words)) {
    // A thread may load what it then discards, but must not compute with it.
    if (!cell.write.op && actor.isAsync)
      return report(actor, address + column, "read of unwritten tensor memory");
    if (failed(checkOrder(actor, address + column, cell.write, access)))
      return failure();
    record(cell.read, access);
    word = cell.write.op ? cell.value : UINT32_MAX;
  }
  return success();
}

LogicalResult TensorMemory::write(const Actor &actor, Word address,
                                  std::span<const uint32_t> words) {
  std::span<Cell> found = find(actor, address, words.size());
  if (found.empty())
    return failure();
  Access access = stamp(actor);
  for (auto [column, cell, word] : llvm::enumerate(found, words)) {
    if (failed(checkOrder(actor, address + column, cell.write, access)) ||
        failed(checkOrder(actor, address + column, cell.read, access)))
      return failure();
    record(cell.write, access);
    cell.value = word;
  }
  return success();
}
