//===- Accesses.cpp - A thread's ops on memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

template <typename Access, typename Skip>
Status ThreadDecoder::Location::forEach(Frame &frame, Access access,
                                        Skip skip) const {
  return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
    if (!predicate || frame[*predicate][lane])
      return access(context.block->memory, lane, context.firstThread + lane,
                    frame[address][lane]);
    skip(lane);
    return success();
  });
}

ThreadDecoder::Location ThreadDecoder::getLocation(Operation *op, Value pointer,
                                                   unsigned bytes,
                                                   Value predicate) {
  AccessSite site{op, bytes, simt::isShared(pointer.getType()),
                  simt::isPointerTo(pointer.getType(), simt::clusterSpace)};
  DeviceState &device = context.device;
  unsigned &granule =
      site.isShared ? device.sharedGranule : device.globalGranule;
  granule = std::min(granule, bytes);
  return {context, site, getSlot(pointer), getOptionalSlot(predicate)};
}

LogicalResult ThreadDecoder::decode(LLVM::GEPOp op) {
  if (op.getIndices().size() != 1)
    return op.emitError("the simulator runs 'llvm.getelementptr' only with one "
                        "index");
  Word size = DataLayout::closest(op).getTypeSize(op.getElemType());
  ElementSignature signature(op->getResult(0));
  if (op.getDynamicIndices().empty()) {
    Word offset = size * op.getRawConstantIndices().front();
    return emitElementwise(
        op, op.getOperands(),
        lift(signature, [=](Word base) { return base + offset; }));
  }
  return emitElementwise(op, op.getOperands(),
                         lift(signature, [=](Word base, int64_t index) {
                           return base + size * index;
                         }));
}

LogicalResult ThreadDecoder::decode(simt::SharedAllocOp op) {
  if (!op.getOffset())
    return op.emitOpError("has not been given an offset");
  return defineConstant(op, DeviceState::sharedBase + *op.getOffset());
}

//===----------------------------------------------------------------------===//
// Loads, stores and atomics
//===----------------------------------------------------------------------===//

LogicalResult ThreadDecoder::emitLoad(const Location &location, Value result,
                                      Value other, bool isVolatile) {
  emit([=, type = ElementType(result.getType()), slot = getSlot(result),
        words = getWords(result.getType()), lanes = getLanes(),
        other = getOptionalSlot(other)](Frame &frame) {
    unsigned bytes = type.getBytes();
    auto load = [&](BlockMemory &memory, unsigned lane, unsigned thread,
                    Word address) {
      for (size_t i = lane; i < words; address += location.site.bytes) {
        const uint8_t *data =
            memory.read(location.site, thread, address, isVolatile);
        if (!data)
          return failure();
        for (unsigned at = 0; at < location.site.bytes; at += bytes, i += lanes)
          frame[slot][i] = loadWord(data + at, bytes) & type.getMask();
      }
      return success();
    };
    auto loadPrivate = [&](BlockMemory &, unsigned lane, unsigned, Word row) {
      for (size_t i = lane; i < words; i += lanes)
        frame[slot][i] = frame[*location.privateRows][row * lanes + i];
      return success();
    };
    auto skip = [&](unsigned lane) {
      for (size_t i = lane; i < words; i += lanes)
        frame[slot][i] = other ? frame[*other][i] : 0;
    };
    Status status = location.privateRows
                        ? location.forEach(frame, loadPrivate, skip)
                        : location.forEach(frame, load, skip);
    return isVolatile && status == Status::Running
               ? location.context.block->polls.poll()
               : status;
  });
  return success();
}

LogicalResult ThreadDecoder::emitStore(const Location &location, Value value) {
  emit([=, bytes = ElementType(value.getType()).getBytes(),
        slot = getSlot(value), words = getWords(value.getType()),
        lanes = getLanes()](Frame &frame) {
    auto store = [&](BlockMemory &memory, unsigned lane, unsigned thread,
                     Word address) {
      for (size_t i = lane; i < words; address += location.site.bytes) {
        std::array<uint8_t, AccessSite::maxBytes> data{};
        for (unsigned at = 0; at < location.site.bytes; at += bytes, i += lanes)
          storeWord(&data[at], bytes, frame[slot][i]);
        if (failed(memory.write(location.site, thread, address, data.data())))
          return failure();
      }
      return success();
    };
    auto storePrivate = [&](BlockMemory &, unsigned lane, unsigned, Word row) {
      for (size_t i = lane; i < words; i += lanes)
        frame[*location.privateRows][row * lanes + i] = frame[slot][i];
      return success();
    };
    auto skip = [](unsigned) {};
    return location.privateRows ? location.forEach(frame, storePrivate, skip)
                                : location.forEach(frame, store, skip);
  });
  return success();
}

static AtomicOrder getOrder(simt::Ordering ordering, simt::Scope scope) {
  using enum simt::Ordering;
  return {.acquires = ordering == Acquire || ordering == AcqRel,
          .releases = ordering == Release || ordering == AcqRel,
          .bindsOtherBlocks = scope != simt::Scope::Block};
}

LogicalResult ThreadDecoder::emitAtomic(const Location &location, Value result,
                                        AtomicOrder order, Update update) {
  emit([=, slot = getSlot(result), words = getWords(result.getType()),
        lanes = getLanes()](Frame &frame) {
    bool hasPolled = false;
    auto access = [&](BlockMemory &memory, unsigned lane, unsigned thread,
                      Word address) -> LogicalResult {
      AccessSite site = location.site;
      site.bytes /= words / lanes;
      if (address % location.site.bytes != 0 && words > lanes)
        return site.op->emitError("misaligned access: ")
               << memory.describe(thread) << " updates a vector";
      for (unsigned i = lane; i < words; i += lanes, address += site.bytes) {
        auto replace = [&](Word old) {
          Word next = update(frame, old, i);
          frame[slot][i] = old;
          hasPolled |= next == old;
          return next;
        };
        if (failed(memory.update(site, thread, address, order, replace)))
          return failure();
      }
      return success();
    };
    Status status = location.forEach(frame, access, [&](unsigned lane) {
      for (size_t i = lane; i < words; i += lanes)
        frame[slot][i] = 0;
    });
    return hasPolled && status == Status::Running
               ? location.context.block->polls.poll()
               : status;
  });
  return success();
}

LogicalResult ThreadDecoder::emitAtomic(const Location &location, Value result,
                                        AtomicOrder order, StringRef kind,
                                        Value operand) {
  Type element = getElementTypeOrSelf(result);
  unsigned &granule = context.device.globalGranule;
  if (!location.site.isShared)
    granule = std::min(granule, ElementType(element).getBytes());
  ElementFunction combine = getCombiner(kind, element);
  if (!combine)
    return refuse(location.site.op);
  return emitAtomic(location, result, order,
                    [combine, slot = getSlot(operand)](Frame &frame, Word old,
                                                       unsigned lane) {
                      return apply(combine, old, frame[slot][lane]);
                    });
}

LogicalResult ThreadDecoder::decode(simt::AtomicCASOp op) {
  return emitAtomic(
      getLocation(op, op.getPtr(), getBytes(op.getType()), op.getPredicate()),
      op, getOrder(op.getOrdering(), op.getScope()),
      [expected = getSlot(op.getExpected()),
       desired = getSlot(op.getDesired())](Frame &frame, Word old,
                                           unsigned lane) {
        return old == frame[expected][lane] ? frame[desired][lane] : old;
      });
}

/// The bytes move at once, but count as in flight until a wait covers them.
LogicalResult ThreadDecoder::decode(simt::CopyAsyncOp op) {
  if (op.getDirect()) {
    emitConvergenceCheck(op);
    emit([op, to = getSlot(op.getDestination())](Frame &frame) mutable {
      for (unsigned lane = 0; lane < frame.getLanes(); ++lane) {
        if (frame[to][lane] != frame[to][0] + Word{lane} * op.getBytes()) {
          op.emitError("the destinations of a direct copy are not consecutive");
          return Status::Failed;
        }
      }
      return Status::Running;
    });
  }
  emit([from =
            getLocation(op, op.getSource(), op.getBytes(), op.getPredicate()),
        to = getLocation(op, op.getDestination(), op.getBytes()),
        fill = op.getFill()](Frame &frame) {
    auto copy = [&](BlockMemory &memory, unsigned lane, unsigned thread,
                    Word address) {
      const uint8_t *data = memory.read(from.site, thread, address);
      return data ? memory.write(to.site, thread, frame[to.address][lane], data,
                                 /*isAsync=*/true)
                  : failure();
    };
    bool hasFilled = true;
    auto skip = [&](unsigned lane) {
      static constexpr std::array<uint8_t, AccessSite::maxBytes> zeros{};
      if (fill && hasFilled)
        hasFilled = succeeded(to.context.block->memory.write(
            to.site, to.context.firstThread + lane, frame[to.address][lane],
            zeros.data(), /*isAsync=*/true));
    };
    Status status = from.forEach(frame, copy, skip);
    return hasFilled ? status : Status::Failed;
  });
  return success();
}

LogicalResult ThreadDecoder::decodeMemoryOp(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<LLVM::GEPOp, simt::SharedAllocOp, simt::CopyAsyncOp,
            simt::AtomicCASOp>([&](auto op) { return decode(op); })
      .Case([&](simt::LoadOp op) {
        return emitLoad(getLocation(op, op.getPtr(), getBytes(op.getType()),
                                    op.getPredicate()),
                        op, op.getOther(), op.getIsVolatile());
      })
      .Case([&](simt::StoreOp op) {
        Value value = op.getValue();
        return emitStore(getLocation(op, op.getPtr(), getBytes(value.getType()),
                                     op.getPredicate()),
                         value);
      })
      .Case([&](simt::AtomicRMWOp op) {
        return emitAtomic(getLocation(op, op.getPtr(), getBytes(op.getType()),
                                      op.getPredicate()),
                          op, getOrder(op.getOrdering(), op.getScope()),
                          simt::stringifyAtomicKind(op.getKind()),
                          op.getValue());
      })
      .Case([&](LLVM::LoadOp op) {
        unsigned bytes = ElementType(op.getType()).getBytes();
        return emitLoad(getLocation(op, op.getAddr(), bytes), op, nullptr,
                        op.getVolatile_());
      })
      .Case([&](LLVM::StoreOp op) {
        unsigned bytes = ElementType(op.getValue().getType()).getBytes();
        return emitStore(getLocation(op, op.getAddr(), bytes), op.getValue());
      })
      .Case<memref::LoadOp, vector::LoadOp>([&](auto op) {
        return emitLoad(
            emitLocation(op, op->getOperand(0), op.getIndices(), op.getType()),
            op);
      })
      .Case<memref::StoreOp, vector::StoreOp>([&](auto op) {
        Value value = op->getOperand(0);
        return emitStore(emitLocation(op, op->getOperand(1), op.getIndices(),
                                      value.getType()),
                         value);
      })
      .Case([&](memref::PrefetchOp) { return success(); })
      .Case([&](memref::AtomicRMWOp op) {
        return emitAtomic(
            emitLocation(op, op.getMemref(), op.getIndices(), op.getType()), op,
            getOrder(simt::Ordering::AcqRel, simt::Scope::Device),
            arith::stringifyAtomicRMWKind(op.getKind()), op.getValue());
      })
      .Default([&](Operation *op) { return decodeMemRefOp(op); });
}
