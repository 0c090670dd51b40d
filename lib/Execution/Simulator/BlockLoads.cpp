//===- BlockLoads.cpp - Rectangles of a surface ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This restates cl_intel_subgroup_2d_block_io, and shares nothing with the chip
// table.
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

struct ThreadDecoder::Surface {
  /// What the extension leaves undefined; empty if nothing.
  StringRef findFault() const {
    if (base % 64)
      return "its base is not a multiple of 64";
    if (width < 64 || width % 4 || x % 4)
      return "its width is below 64, or that or x is no multiple of 4";
    if (height < 1 || height > 1 << 24)
      return "its height is not from 1 to 2^24";
    if (pitch < width || pitch % 16 || pitch > 1 << 24)
      return "its pitch is no multiple of 16 from its width to 2^24";
    return "";
  }

  /// The address of a byte of the rectangle, if that is on the surface.
  std::optional<Word> locate(int64_t row, int64_t byte) const {
    row += y;
    byte += x;
    if (row < 0 || row >= height || byte < 0 || byte >= width)
      return std::nullopt;
    return base + row * pitch + byte;
  }

  Word base;
  int32_t width, height, pitch, x, y;
};

LogicalResult ThreadDecoder::emitOnSurface(
    Operation *op, std::function<Status(Frame &, const Surface &)> step) {
  emitConvergenceCheck(op);
  auto slots = llvm::map_to_vector(op->getOperands(),
                                   [&](Value value) { return getSlot(value); });
  emit([op, slots, step = std::move(step)](Frame &frame) {
    auto get = [&](unsigned index) { return int32_t(*frame[slots[index]]); };
    Surface surface{*frame[slots[0]], get(1), get(2), get(3), get(4), get(5)};
    StringRef fault = surface.findFault();
    for (Slot slot : slots)
      if (!llvm::all_equal(ArrayRef(frame[slot], frame.getLanes())))
        fault = "the lanes differ in it";
    if (fault.empty())
      return step(frame, surface);
    op->emitError("invalid surface: ") << fault;
    return Status::Failed;
  });
  return success();
}

LogicalResult ThreadDecoder::decode(simt::LoadBlockOp op) {
  unsigned bytes = ElementType(op.getType()).getBytes(), length = 32 / bytes;
  DeviceState &device = context.device;
  device.globalGranule = std::min(device.globalGranule, bytes);
  // A row, and a byte in it.
  auto getPlace = [=, isPacked = op.getPacked(),
                   isTransposed = op.getTransposed()](unsigned lane,
                                                      unsigned element) {
    if (isPacked)
      return std::pair(element, lane * bytes);
    if (isTransposed)
      return std::pair(lane, element * bytes);
    unsigned pair = element * bytes / 2;
    return std::pair(pair % 8, pair / 8 * 32 + lane * 2 + element * bytes % 2);
  };
  return emitOnSurface(op, [=, &context = context, slot = getSlot(op),
                            site = AccessSite{op, bytes, false}](
                               Frame &frame, const Surface &surface) {
    return forEachLane(frame.getActive(), [&](unsigned lane) {
      for (unsigned element = 0; element < length; ++element) {
        Word &word = frame[slot][element * frame.getLanes() + lane] = 0;
        auto [row, byte] = getPlace(lane, element);
        std::optional<Word> address = surface.locate(row, byte);
        if (!address)
          continue;
        const uint8_t *data = context.block->memory.read(
            site, context.firstThread + lane, *address);
        if (!data)
          return failure();
        word = loadWord(data, bytes);
      }
      return success();
    });
  });
}

static LogicalResult checkPrefetch(Operation *op, auto &memory, Word address) {
  if (memory.find(address, 1))
    return success();
  return op->emitError("out of bounds: a prefetch reaches ")
         << memory.describeStray(address);
}

LogicalResult ThreadDecoder::decode(simt::PrefetchBlockOp op) {
  return emitOnSurface(op, [op, &memory = context.device.memory](
                               Frame &, const Surface &surface) {
    for (unsigned row = 0; row < 8; ++row)
      if (std::optional<Word> address = surface.locate(row, 0);
          address && failed(checkPrefetch(op, memory, *address)))
        return Status::Failed;
    return Status::Running;
  });
}

LogicalResult ThreadDecoder::decode(simt::PrefetchOp op) {
  return emitWhere(
      op.getPredicate(),
      [op, slot = getSlot(op.getPtr()), &memory = context.device.memory](
          Frame &frame, BlockMemory &, unsigned lane, unsigned) {
        return checkPrefetch(op, memory, frame[slot][lane]);
      });
}
