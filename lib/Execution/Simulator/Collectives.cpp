//===- Collectives.cpp - Ops that threads execute together ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

static int64_t getSourceLane(gpu::ShuffleMode mode, int64_t lane,
                             int64_t offset) {
  switch (mode) {
  case gpu::ShuffleMode::XOR:
    return lane ^ offset;
  case gpu::ShuffleMode::UP:
    return lane - offset;
  case gpu::ShuffleMode::DOWN:
    return lane + offset;
  case gpu::ShuffleMode::IDX:
    return offset;
  }
  llvm_unreachable("unknown shuffle mode");
}

/// A lane whose source is beyond `width` keeps its own value. One that reads
/// past the end of a partial subgroup gets poison, which it may then ignore; it
/// is an error only if it asks whether the value is valid, and is told so.
LogicalResult ThreadDecoder::decode(gpu::ShuffleOp op) {
  Type type = op.getValue().getType();
  emit([op, &context = context, mode = op.getMode(), words = getWords(type),
        poison = ElementType(type).getMask(), value = getSlot(op.getValue()),
        offset = getSlot(op.getOffset()), width = getSlot(op.getWidth()),
        result = getSlot(op.getShuffleResult()), valid = getSlot(op.getValid()),
        asksIfValid = !op.getValid().use_empty()](Frame &frame) mutable {
    unsigned lanes = frame.getLanes();
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      int64_t source = getSourceLane(
          mode, lane, llvm::SignExtend64<32>(frame[offset][lane]));
      bool isValid = static_cast<Word>(source) < frame[width][lane];
      if (!isValid)
        source = lane;
      bool exists = source < lanes && frame.getPresent() >> source & 1;
      if (exists ? !frame.isActive(source) : asksIfValid)
        return op.emitError("shuffle from an inactive lane: ")
               << context.block->memory.describe(context.firstThread + lane)
               << " reads lane " << source << ", which "
               << (exists ? "has taken another path" : "its subgroup lacks");
      frame[valid][lane] = isValid;
      for (size_t row = 0; row < words; row += lanes)
        frame[result][row + lane] =
            exists ? frame[value][row + source] : poison;
      return success();
    });
  });
  return success();
}

LogicalResult ThreadDecoder::decode(gpu::SubgroupBroadcastOp op) {
  emit([op, &context = context, words = getWords(op.getType()),
        value = getSlot(op.getSrc()), named = getOptionalSlot(op.getLane()),
        result = getSlot(op)](Frame &frame) {
    unsigned first = std::countr_zero(frame.getActive());
    Word source = named ? frame[*named][first] : first;
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      Word wanted = named ? frame[*named][lane] : first;
      if (wanted != source || source >= frame.getLanes() ||
          !frame.isActive(source))
        return op->emitError("undefined broadcast: ")
               << context.block->memory.describe(context.firstThread + lane)
               << " reads lane " << wanted << ", which "
               << (wanted != source ? "other lanes do not" : "is not active");
      for (size_t row = 0; row < words; row += frame.getLanes())
        frame[result][row + lane] = frame[value][row + source];
      return success();
    });
  });
  return success();
}

LogicalResult ThreadDecoder::decode(gpu::SubgroupReduceOp op) {
  ElementFunction combine =
      getCombiner(gpu::stringifyAllReduceOperation(op.getOp()), op.getType());
  if (!combine)
    return refuse(op);
  // The lanes of a cluster differ only in these bits of their numbers.
  uint64_t clusterBits =
      uint64_t(op.getClusterSize().value_or(getLanes()) - 1) *
      op.getClusterStride();
  if (clusterBits >= getLanes())
    return op.emitOpError("has clusters that do not fit a subgroup of ")
           << getLanes();

  emit([=, words = getWords(op.getType()), value = getSlot(op.getValue()),
        result = getSlot(op)](Frame &frame) {
    for (size_t row = 0; row < words; row += frame.getLanes()) {
      std::array<std::optional<Word>, maxLanes> totals;
      (void)forEachLane(frame.getActive(), [&](unsigned lane) {
        std::optional<Word> &total = totals[lane & ~clusterBits];
        Word word = frame[value][row + lane];
        total = total ? apply(combine, *total, word) : word;
        return success();
      });
      for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
        if (frame.isActive(lane))
          frame[result][row + lane] = *totals[lane & ~clusterBits];
    }
  });
  return success();
}

/// In each round the threads meet, and each joins its value with that of a
/// thread twice as far on as in the last. Thread 0 ends up with the total.
LogicalResult ThreadDecoder::decode(gpu::AllReduceOp op) {
  unsigned threads = context.device.getThreads();
  auto emitRead = [&](Slot slot, std::function<unsigned(unsigned)> getSource) {
    Slot result = allocate(1);
    emit([](Frame &) { return Status::AtBarrier; });
    emit([=, &context = context](Frame &frame) {
      for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
        frame[result][lane] = context.block->peek(
            std::min(getSource(context.firstThread + lane), threads - 1), slot);
    });
    return result;
  };

  Slot total = getSlot(op.getValue());
  for (unsigned distance = 1; distance < threads; distance *= 2) {
    Slot other =
        emitRead(total, [=](unsigned thread) { return thread + distance; });
    Slot joined = allocate(1);
    if (std::optional<gpu::AllReduceOperation> kind = op.getOp()) {
      ElementFunction combine =
          getCombiner(gpu::stringifyAllReduceOperation(*kind), op.getType());
      if (!combine)
        return refuse(op);
      emitFunction(joined, {total, other}, getLanes(), std::move(combine));
    } else {
      bind(op.getBody().getArgument(0), total);
      bind(op.getBody().getArgument(1), other);
      if (failed(decodeRegion(op.getBody(), joined)))
        return failure();
    }
    emit([=, &context = context](Frame &frame) {
      for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
        if (context.firstThread + lane + distance >= threads)
          frame[joined][lane] = frame[total][lane];
    });
    total = joined;
  }
  bind(op, emitRead(total, [](unsigned) { return 0; }));
  return success();
}
