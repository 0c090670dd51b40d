//===- Barriers.cpp - Barriers for part of a block ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

Signal *exec::requireSignal(Operation *op, BlockMemory &memory, unsigned thread,
                            Word address) {
  Signal *signal = memory.signals.find(address);
  if (!signal)
    op->emitError("uninitialised barrier in ") << memory.describe(thread);
  return signal;
}

LogicalResult ThreadDecoder::arrive(Operation *op, BlockMemory &memory,
                                    Signal &signal, unsigned thread,
                                    unsigned count, int64_t bytes) {
  if (memory.signals.arrive(signal, memory.getSubgroup(thread), count, bytes,
                            memory.tick()))
    return success();
  return op->emitError("too many arrivals: ")
         << memory.describe(thread) << " comes to a barrier that takes "
         << signal.count;
}

/// Goes on if `hasEnded`, and otherwise comes back to this step.
static Status waitUnless(bool hasEnded, const Signal &signal,
                         ThreadContext &context, Frame &frame) {
  if (!hasEnded)
    return frame.retry();
  BlockMemory &memory = context.block->memory;
  memory.signals.observe(signal, memory.getSubgroup(context.firstThread));
  return Status::Running;
}

LogicalResult ThreadDecoder::decode(simt::MbarrierInitOp op) {
  context.device.sharedGranule =
      std::min(context.device.sharedGranule, mbarrierBytes);
  return emitWhere(
      op.getPredicate(),
      [op, count = op.getCount(), barrier = getSlot(op.getBarrier())](
          Frame &frame, BlockMemory &memory, unsigned lane, unsigned thread) {
        static constexpr std::array<uint8_t, mbarrierBytes> opaque{};
        memory.signals.define(frame[barrier][lane], count);
        return memory.write({op, mbarrierBytes, true}, thread,
                            frame[barrier][lane], opaque.data());
      });
}

LogicalResult ThreadDecoder::decode(simt::MbarrierArriveOp op) {
  return emitWhere(op.getPredicate(), [op, bytes = op.getBytes(),
                                       afterCopies = op.getAfterCopies(),
                                       barrier = getSlot(op.getBarrier())](
                                          Frame &frame, BlockMemory &memory,
                                          unsigned lane, unsigned thread) {
    if (afterCopies)
      memory.waitForWrites(thread, /*pending=*/std::nullopt);
    Signal *signal = requireSignal(op, memory, thread, frame[barrier][lane]);
    return signal ? arrive(op, memory, *signal, thread, 1, bytes) : failure();
  });
}

LogicalResult ThreadDecoder::decode(simt::RemoteArriveOp op) {
  return emitWhere(op.getPredicate(), [op, barrier = getSlot(op.getBarrier())](
                                          Frame &frame, BlockMemory &memory,
                                          unsigned lane, unsigned thread) {
    AccessSite site{op, mbarrierBytes, true, /*isRemote=*/true};
    Word address = frame[barrier][lane];
    BlockMemory *owner = memory.requireOwner(site, thread, address);
    // As after a read, the owner must last to a barrier of the cluster.
    if (!owner || !memory.read(site, thread, address))
      return failure();
    Signal *signal =
        requireSignal(op, *owner, thread, address % DeviceState::clusterStride);
    return signal ? arrive(op, memory, *signal, thread, 1, 0) : failure();
  });
}

LogicalResult ThreadDecoder::decode(simt::MbarrierWaitOp op) {
  emit([op, &context = context, barrier = getSlot(op.getBarrier()),
        parity = getSlot(op.getParity())](Frame &frame) {
    Status status = Status::Running;
    for (LaneMask lanes = frame.getActive(); lanes && status == Status::Running;
         lanes &= lanes - 1) {
      unsigned lane = std::countr_zero(lanes);
      Signal *signal =
          requireSignal(op, context.block->memory, context.firstThread + lane,
                        frame[barrier][lane]);
      status = signal ? waitUnless((signal->phase ^ frame[parity][lane]) & 1,
                                   *signal, context, frame)
                      : Status::Failed;
    }
    return status;
  });
  return success();
}

/// A numbered barrier is a signal at an address that shared memory lacks.
LogicalResult ThreadDecoder::decode(simt::BarrierOp op) {
  Slot phase = allocate(1);
  emitConvergenceCheck(op);
  emit([op, phase, &context = context](Frame &frame) mutable {
    BlockMemory &memory = context.block->memory;
    Signal *signal = memory.signals.find(op.getId());
    if (!signal || (signal->missingArrivals == signal->count &&
                    signal->count != op.getThreads()))
      signal = &memory.signals.define(op.getId(), op.getThreads());
    *frame[phase] = signal->phase;
    return failed(arrive(op, memory, *signal, context.firstThread,
                         frame.getLanes(), 0))
               ? Status::Failed
               : Status::Running;
  });
  emit([id = op.getId(), phase, &context = context](Frame &frame) {
    const Signal &signal = *context.block->memory.signals.find(id);
    return waitUnless(signal.phase != *frame[phase], signal, context, frame);
  });
  return success();
}
