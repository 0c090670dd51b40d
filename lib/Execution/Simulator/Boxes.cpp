//===- Boxes.cpp - Asynchronous copies and their waits --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "kiln/Dialect/NVGPU/IR/NVGPU.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

static constexpr unsigned chunkBytes = AccessSite::maxBytes;

namespace {

/// The box that an op copies.
class Box {
public:
  Box(const TensorMapValue &map, Slot shared, ArrayRef<Slot> coordinates)
      : map(map), shared(shared), coordinates(coordinates) {}

  unsigned getElementBytes() const { return map.elementBytes; }
  bool roundsToTF32() const { return map.roundsToTF32; }
  unsigned getBytes() const {
    return map.elementBytes *
           llvm::product_of(ArrayRef(map.box).take_front(map.rank));
  }

  /// Calls `copy` for each chunk of shared memory, with the global address of
  /// each of its elements. That is zero outside the array.
  LogicalResult
  forEachChunk(Operation *op, Frame &frame, unsigned lane,
               function_ref<LogicalResult(Word, ArrayRef<Word>)> copy) const;

  /// Checks what the hardware demands of stores alone.
  LogicalResult checkStore(Operation *op, Frame &frame, unsigned lane) const;

private:
  Word locate(Frame &frame, unsigned lane, unsigned element) const;

  TensorMapValue map;
  Slot shared;
  SmallVector<Slot> coordinates;
};

/// A block that gets a box, and the barrier that counts it there.
struct Receiver {
  BlockMemory *memory;
  Signal *signal;
};

} // namespace

Word Box::locate(Frame &frame, unsigned lane, unsigned element) const {
  Word address = map.address;
  for (auto [axis, slot] : llvm::enumerate(coordinates)) {
    Word coordinate =
        llvm::SignExtend64<32>(frame[slot][lane]) + element % map.box[axis];
    if (coordinate >= map.sizes[axis])
      return 0;
    address += coordinate * (axis ? map.strides[axis - 1] : map.elementBytes);
    element /= map.box[axis];
  }
  return address;
}

LogicalResult Box::forEachChunk(
    Operation *op, Frame &frame, unsigned lane,
    function_ref<LogicalResult(Word, ArrayRef<Word>)> copy) const {
  constexpr unsigned lineBytes = 128;
  Word start = frame[shared][lane],
       misalignment =
           map.address | frame[coordinates.front()][lane] * map.elementBytes;
  for (uint64_t stride : map.strides)
    misalignment |= stride;
  if (start % lineBytes != 0 || misalignment % TensorMap::alignment != 0)
    return op->emitError("misaligned box: its rows must start at multiples of ")
           << TensorMap::alignment << " bytes, and its copy at one of "
           << lineBytes;

  SmallVector<Word, chunkBytes> addresses(chunkBytes / map.elementBytes);
  for (unsigned offset = 0, element = 0; offset < getBytes();
       offset += chunkBytes) {
    for (Word &address : addresses)
      address = locate(frame, lane, element++);
    Word chunk = start + offset;
    if (failed(copy(map.swizzle
                        ? chunk ^ chunk / lineBytes * chunkBytes % map.swizzle
                        : chunk,
                    addresses)))
      return failure();
  }
  return success();
}

LogicalResult Box::checkStore(Operation *op, Frame &frame,
                              unsigned lane) const {
  if (map.sizes.front() * map.elementBytes % chunkBytes != 0)
    return op->emitError("ragged box: a store writes ")
           << chunkBytes << " bytes at once, and so past the end of these rows";
  if (llvm::any_of(coordinates, [&](Slot slot) {
        return llvm::SignExtend64<32>(frame[slot][lane]) < 0;
      }))
    return op->emitError("a store's box must not start before its array");
  return success();
}

TensorMapValue ThreadDecoder::getTensorMap(Value map) {
  TensorMapValue value;
  std::memcpy(
      &value,
      context.launch.getParam(cast<BlockArgument>(map).getArgNumber()).data(),
      sizeof(value));
  context.device.globalGranule =
      std::min(context.device.globalGranule, value.elementBytes);
  return value;
}

/// The blocks in `mask`, or else the block of `thread`, each with its own
/// `barrier`.
static FailureOr<SmallVector<Receiver>>
findReceivers(Operation *op, BlockMemory &memory, unsigned thread, Word barrier,
              std::optional<Word> mask) {
  SmallVector<BlockMemory *> blocks;
  if (!mask)
    blocks.push_back(&memory);
  for (Word rest = mask.value_or(0); rest; rest &= rest - 1)
    blocks.push_back(memory.requireOwner(
        {op, mbarrierBytes, true}, thread,
        DeviceState::mapShared(barrier, std::countr_zero(rest))));
  SmallVector<Receiver> receivers;
  for (BlockMemory *block : blocks) {
    Signal *signal =
        block ? requireSignal(op, *block, thread, barrier) : nullptr;
    if (!signal)
      return failure();
    receivers.push_back({block, signal});
  }
  return receivers;
}

/// The bytes move at once, but only those who wait for the barrier may see
/// them, or overwrite their source.
LogicalResult ThreadDecoder::emitBoxLoad(auto op, Value predicate,
                                         std::optional<Slot> multicast) {
  Box box(getTensorMap(op.getMap()), getSlot(op.getDestination()),
          getSlots(op.getCoordinates()));
  return emitWhere(
      predicate,
      [op, box, multicast, barrier = getSlot(op.getBarrier())](
          Frame &frame, BlockMemory &memory, unsigned lane, unsigned thread) {
        FailureOr<SmallVector<Receiver>> receivers = findReceivers(
            op, memory, thread, frame[barrier][lane],
            multicast ? std::optional(frame[*multicast][lane]) : std::nullopt);
        if (failed(receivers))
          return failure();
        // A block that only sends has no barrier at which its reads end.
        const Receiver *own = llvm::find_if(*receivers, [&](Receiver receiver) {
          return receiver.memory == &memory;
        });
        AccessSite source{op, box.getElementBytes(), false};
        auto copy = [&](Word chunk, ArrayRef<Word> addresses) {
          std::array<uint8_t, chunkBytes> data{};
          for (auto [index, address] : llvm::enumerate(addresses)) {
            if (!address)
              continue;
            const uint8_t *element =
                own == receivers->end()
                    ? memory.read(source, thread, address)
                    : memory.copyFrom(source, thread, address, *own->signal);
            if (!element)
              return failure();
            Word word = loadWord(element, source.bytes);
            storeWord(&data[index * source.bytes], source.bytes,
                      box.roundsToTF32() ? roundToTF32(word) : word);
          }
          for (auto [block, signal] : *receivers)
            if (failed(block->copyIn({op, chunkBytes, true}, memory, thread,
                                     chunk, data.data(), *signal)))
              return failure();
          return success();
        };
        if (failed(box.forEachChunk(op, frame, lane, copy)))
          return failure();
        for (auto [block, signal] : *receivers) {
          if (block != &memory)
            block->expectMulticast(op, *signal);
          block->signals.deliver(*signal, box.getBytes(), block->tick());
        }
        return success();
      });
}

LogicalResult ThreadDecoder::decode(simt::StoreBoxOp op) {
  Box box(getTensorMap(op.getMap()), getSlot(op.getSource()),
          getSlots(op.getCoordinates()));
  return emitWhere(op.getPredicate(), [op,
                                       box](Frame &frame, BlockMemory &memory,
                                            unsigned lane, unsigned thread) {
    if (failed(box.checkStore(op, frame, lane)))
      return failure();
    unsigned bytes = box.getElementBytes();
    LogicalResult result = box.forEachChunk(
        op, frame, lane, [&](Word chunk, ArrayRef<Word> addresses) {
          const uint8_t *data = memory.startRead(
              AsyncReader::TMA, {op, chunkBytes, true}, thread, chunk);
          for (auto [index, address] : llvm::enumerate(addresses))
            if (!data || (address &&
                          failed(memory.write({op, bytes, false}, thread,
                                              address, data + index * bytes))))
              return failure();
          return success();
        });
    memory.commitReads(AsyncReader::TMA, thread);
    return result;
  });
}

LogicalResult ThreadDecoder::decodeAsyncOp(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<simt::BarrierOp, simt::MbarrierInitOp, simt::MbarrierArriveOp,
            simt::RemoteArriveOp, simt::MbarrierWaitOp, simt::StoreBoxOp>(
          [&](auto op) { return decode(op); })
      .Case([&](simt::LoadBoxOp op) {
        std::optional<Slot> mask;
        if (std::optional<Word> blocks = op.getMulticast())
          emitId(mask.emplace(allocate(1)),
                 [all = *blocks](unsigned) { return all; });
        return emitBoxLoad(op, nullptr, mask);
      })
      .Case([&](nvgpu::TMALoadTiledOp op) -> LogicalResult {
        if (!simt::getTensorMap(op.getMap()))
          return op.emitError("the simulator cannot read a tensor map in the "
                              "driver's format; pass a parameter with a '")
                 << simt::tensorMapName << "'";
        Value mask = op.getMulticast();
        return emitBoxLoad(op, op.getPredicate(),
                           mask ? std::optional(getSlot(mask)) : std::nullopt);
      })
      .Case([&](simt::ElectOp op) {
        emitConvergenceCheck(op);
        // Nothing promises that it is the first lane.
        return emitId(op, [lanes = getLanes()](unsigned thread) {
          return thread % lanes == lanes - 1;
        });
      })
      .Case([&](simt::AwaitBoxesOp op) {
        return emitWhere(
            nullptr, [pending = op.getPending()](Frame &, BlockMemory &memory,
                                                 unsigned, unsigned thread) {
              return memory.waitForReads(AsyncReader::TMA, thread, pending);
            });
      })
      .Case([&](simt::CommitCopiesOp) {
        return emitWhere(nullptr, [](Frame &, BlockMemory &memory, unsigned,
                                     unsigned thread) {
          memory.commitWrites(thread);
          return success();
        });
      })
      .Case([&](simt::AwaitCopiesOp op) {
        return emitWhere(
            nullptr, [pending = op.getPending()](Frame &, BlockMemory &memory,
                                                 unsigned, unsigned thread) {
              memory.waitForWrites(thread, pending);
              return success();
            });
      })
      .Case([&](simt::FenceSharedOp) {
        return emitWhere(nullptr, [](Frame &, BlockMemory &memory, unsigned,
                                     unsigned thread) {
          memory.fence(thread);
          return success();
        });
      })
      .Case<simt::SubgroupBarrierOp, simt::SetRegistersOp>([&](auto) {
        emitConvergenceCheck(op);
        if (isa<simt::SubgroupBarrierOp>(op))
          emit([&context = context](Frame &) {
            context.block->memory.onSubgroupBarrier(context.firstThread);
          });
        return success();
      })
      .Default([&](Operation *op) { return decodeTensorMemoryOp(op); });
}
