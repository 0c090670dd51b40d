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

/// Where each lane makes an access.
struct ThreadDecoder::Location {
  /// Calls `access(memory, lane, thread, address)` for each active lane whose
  /// predicate holds, and `skip(lane)` for the other active ones.
  template <typename Access, typename Skip>
  Status forEach(Frame &frame, Access access, Skip skip) const {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      if (!predicate || frame[*predicate][lane])
        return access(context.block->memory, lane, context.firstThread + lane,
                      frame[address][lane]);
      skip(lane);
      return success();
    });
  }

  ThreadContext &context;
  /// A larger value takes several such accesses, one after the other.
  AccessSite site;
  Slot address;
  std::optional<Slot> predicate;
  /// Set for private memory. An address is then a number of rows from here.
  std::optional<Slot> privateRows = std::nullopt;
};

/// The bytes of a scalar, or of all of a vector's elements.
static uint64_t getBytes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return ElementType(type).getBytes() * (vector ? vector.getNumElements() : 1);
}

/// From one element of an array to the next.
static uint64_t getStride(Type element) {
  return llvm::PowerOf2Ceil(getBytes(element));
}

static LogicalResult checkMemRef(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
      !ElementType::isSupported(type.getElementType()) ||
      type.getNumElements() > (1 << 24))
    return emitError(value.getLoc(), "the simulator cannot allocate ")
           << value.getType();
  return success();
}

Word ThreadDecoder::addSharedRange(uint64_t bytes) {
  DeviceState &device = context.device;
  uint64_t offset = device.sharedRanges.empty()
                        ? 0
                        : llvm::alignTo(device.getSharedSize(), 16);
  device.sharedRanges.push_back({offset, bytes});
  return DeviceState::sharedBase + offset;
}

LogicalResult ThreadDecoder::definePrivate(Value memref) {
  if (failed(checkMemRef(memref)))
    return failure();
  auto type = cast<MemRefType>(memref.getType());
  privateMemRefs[memref] =
      allocate(type.getNumElements() * getRows(type.getElementType()));
  if (llvm::all_of(memref.getUsers(),
                   llvm::IsaPred<memref::LoadOp, memref::StoreOp,
                                 vector::LoadOp, vector::StoreOp>))
    return defineConstant(memref, Word(0));
  return emitError(memref.getLoc(),
                   "the simulator can only load from and store to a thread's "
                   "private memory");
}

LogicalResult ThreadDecoder::decodeKernel(gpu::GPUFuncOp kernel,
                                          uint64_t dynamicBytes) {
  addSharedRange(dynamicBytes);
  for (Value memref : kernel.getWorkgroupAttributions()) {
    if (failed(checkMemRef(memref)))
      return failure();
    auto type = cast<MemRefType>(memref.getType());
    (void)defineConstant(memref,
                         addSharedRange(type.getNumElements() *
                                        getStride(type.getElementType())));
  }
  for (Value memref : kernel.getPrivateAttributions())
    if (failed(definePrivate(memref)))
      return failure();
  return decodeProgram(kernel.getBody());
}

ThreadDecoder::Location ThreadDecoder::getLocation(Operation *op, Value pointer,
                                                   unsigned bytes,
                                                   Value predicate) {
  AccessSite site{op, bytes, simt::isShared(pointer.getType())};
  DeviceState &device = context.device;
  unsigned &granule =
      site.isShared ? device.sharedGranule : device.globalGranule;
  granule = std::min(granule, bytes);
  return {context, site, getSlot(pointer), getOptionalSlot(predicate)};
}

/// Checks `indices`, and computes the address of a value of `valueType` there.
/// It is accessed by scalars, so nothing more than they need be aligned.
ThreadDecoder::Location ThreadDecoder::emitLocation(Operation *op, Value memref,
                                                    ValueRange indices,
                                                    Type valueType) {
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType();
  Location location =
      getLocation(op, memref, ElementType(valueType).getBytes());
  Slot base = std::exchange(location.address, allocate(1));
  uint64_t stride = getStride(element);
  if (auto found = privateMemRefs.find(memref); found != privateMemRefs.end()) {
    location.privateRows = found->second;
    stride = getRows(element);
  }

  emit([=, &context = context, indices = getSlots(indices),
        span = getRows(valueType) / getRows(element)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      Word position = 0;
      for (auto [dim, slot, size] : llvm::enumerate(indices, type.getShape())) {
        auto index = static_cast<int64_t>(frame[slot][lane]);
        auto count = static_cast<int64_t>(dim + 1 == indices.size() ? span : 1);
        if (index < 0 || index > size - count)
          return op->emitError("out of bounds: ")
                 << context.block->memory.describe(context.firstThread + lane)
                 << " uses index " << index << " in dimension " << dim << " of "
                 << type;
        position = position * size + index;
      }
      frame[location.address][lane] = frame[base][lane] + position * stride;
      return success();
    });
  });
  return location;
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
  emit([=, slot = getSlot(result)](Frame &frame) {
    bool hasPolled = false;
    auto access = [&](BlockMemory &memory, unsigned lane, unsigned thread,
                      Word address) {
      return memory.update(location.site, thread, address, order,
                           [&](Word old) {
                             Word next = update(frame, old, lane);
                             frame[slot][lane] = old;
                             hasPolled |= next == old;
                             return next;
                           });
    };
    Status status = location.forEach(
        frame, access, [&](unsigned lane) { frame[slot][lane] = 0; });
    return hasPolled && status == Status::Running
               ? location.context.block->polls.poll()
               : status;
  });
  return success();
}

LogicalResult ThreadDecoder::emitAtomic(const Location &location, Value result,
                                        AtomicOrder order, StringRef kind,
                                        Value operand) {
  ElementFunction combine = getCombiner(kind, result.getType());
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
  for (Type type : op->getOperandTypes())
    if (auto memref = dyn_cast<MemRefType>(type);
        memref && !memref.getLayout().isIdentity())
      return op->emitError("the simulator runs only memrefs without a layout");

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
      .Case([&](memref::AtomicRMWOp op) {
        return emitAtomic(
            emitLocation(op, op.getMemref(), op.getIndices(), op.getType()), op,
            getOrder(simt::Ordering::AcqRel, simt::Scope::Device),
            arith::stringifyAtomicRMWKind(op.getKind()), op.getValue());
      })
      .Case([&](memref::AllocaOp op) {
        return simt::isShared(op.getType()) ? refuse(op) : definePrivate(op);
      })
      .Default([&](Operation *op) { return decodeAsyncOp(op); });
}
