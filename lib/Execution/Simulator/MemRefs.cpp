//===- MemRefs.cpp - Memrefs and their views ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A memref takes these rows: an address, an offset from it, the sizes, and the
// strides. All but the address count elements.
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

static constexpr unsigned offsetRow = 1, firstSizeRow = 2;

size_t ThreadDecoder::getRows(Type type) const {
  auto memref = dyn_cast<MemRefType>(type);
  return memref ? firstSizeRow + 2 * memref.getRank() : Decoder::getRows(type);
}

/// From one element of an array to the next.
static uint64_t getStride(Type element) {
  return llvm::PowerOf2Ceil(getBytes(element));
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

static bool isDense(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.hasStaticShape() && memref.getLayout().isIdentity() &&
         ElementType::isSupported(memref.getElementType());
}

static LogicalResult checkAllocation(Value memref) {
  if (!isDense(memref.getType()) ||
      cast<MemRefType>(memref.getType()).getNumElements() > (1 << 24))
    return emitError(memref.getLoc(), "the simulator cannot allocate ")
           << memref.getType();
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

LogicalResult ThreadDecoder::defineMemRef(Value memref, Word address) {
  auto type = cast<MemRefType>(memref.getType());
  SmallVector<Word> rows = {address, 0};
  for (int64_t size : type.getShape())
    rows.push_back(ShapedType::isStatic(size) ? size : 0);
  llvm::append_range(rows, type.getStridesAndOffset().first);
  return defineConstant(memref, rows);
}

FailureOr<Word> ThreadDecoder::placeShared(Value memref) {
  if (failed(checkAllocation(memref)))
    return failure();
  auto type = cast<MemRefType>(memref.getType());
  return addSharedRange(type.getNumElements() *
                        getStride(type.getElementType()));
}

LogicalResult ThreadDecoder::markPrivate(Value memref, PrivateBuffer buffer) {
  privateMemRefs[memref] = buffer;
  for (Operation *user : memref.getUsers())
    if (!isa<memref::AssumeAlignmentOp, memref::CastOp, memref::DimOp,
             memref::ExtractStridedMetadataOp, memref::LoadOp,
             memref::ReinterpretCastOp, memref::StoreOp, memref::TransposeOp,
             vector::LoadOp, vector::StoreOp>(user))
      return user->emitError("the simulator can only load from and store to a "
                             "thread's private memory");
  return success();
}

LogicalResult ThreadDecoder::definePrivate(Value memref) {
  if (failed(checkAllocation(memref)))
    return failure();
  auto type = cast<MemRefType>(memref.getType());
  size_t rows = type.getNumElements() * getRows(type.getElementType());
  (void)defineMemRef(memref, 0);
  return markPrivate(memref, {allocate(rows), rows});
}

LogicalResult ThreadDecoder::decodeKernel(gpu::GPUFuncOp kernel,
                                          uint64_t dynamicBytes) {
  addSharedRange(dynamicBytes);
  // The launch fills in the addresses.
  for (Value argument :
       kernel.getArguments().take_front(kernel.getNumArguments())) {
    if (isDense(argument.getType()))
      (void)defineMemRef(argument, 0);
    else if (isa<BaseMemRefType>(argument.getType()))
      return kernel.emitOpError("cannot take ")
             << argument.getType() << " as one parameter";
  }
  for (Value memref : kernel.getWorkgroupAttributions()) {
    FailureOr<Word> address = placeShared(memref);
    if (failed(address))
      return failure();
    (void)defineMemRef(memref, *address);
  }
  for (Value memref : kernel.getPrivateAttributions())
    if (failed(definePrivate(memref)))
      return failure();
  return decodeProgram(kernel.getBody());
}

/// Each thread has a copy of a constant.
LogicalResult ThreadDecoder::decode(memref::GetGlobalOp op) {
  if (simt::isShared(op.getType())) {
    if (!sharedGlobals.contains(op.getName())) {
      FailureOr<Word> address = placeShared(op);
      if (failed(address))
        return failure();
      sharedGlobals[op.getName()] = *address;
    }
    return defineMemRef(op, sharedGlobals[op.getName()]);
  }

  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      op, op.getNameAttr());
  auto elements =
      dyn_cast_if_present<DenseElementsAttr>(global.getConstantInitValue());
  if (!elements || !elements.getElementType().isIntOrIndexOrFloat())
    return op.emitError("the simulator runs only globals that are constant or "
                        "in shared memory");
  if (failed(definePrivate(op)))
    return failure();
  return decodeConstant(privateMemRefs[op].slot, privateMemRefs[op].rows,
                        elements);
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

/// Checks `indices`, and computes the address of a value of `valueType` there.
/// It is accessed by scalars, so nothing more than they need be aligned.
ThreadDecoder::Location ThreadDecoder::emitLocation(Operation *op, Value memref,
                                                    ValueRange indices,
                                                    Type valueType) {
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType();
  Location location =
      getLocation(op, memref, ElementType(valueType).getBytes());
  location.address = allocate(1);
  uint64_t stride = getStride(element);
  size_t span = getRows(valueType) / getRows(element);
  // Other memory checks its own bounds.
  std::optional<size_t> privateElements;
  if (auto found = privateMemRefs.find(memref); found != privateMemRefs.end()) {
    location.privateRows = found->second.slot;
    stride = getRows(element);
    privateElements = found->second.rows / stride;
  }

  emit([=, &context = context, indices = getSlots(indices),
        rows = listRows(memref)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      auto read = [&](Slot slot) {
        return static_cast<int64_t>(frame[slot][lane]);
      };
      auto refuse = [&] {
        return op->emitError("out of bounds: ")
               << context.block->memory.describe(context.firstThread + lane);
      };
      Word position = read(rows[offsetRow]);
      for (auto [dim, slot] : llvm::enumerate(indices)) {
        int64_t index = read(slot), size = read(rows[firstSizeRow + dim]);
        auto count = static_cast<int64_t>(dim + 1 == indices.size() ? span : 1);
        if (index < 0 || index >= size || count > size - index) {
          InFlightDiagnostic error = refuse();
          error << " uses index " << index << " in dimension " << dim << " of "
                << type;
          return type.isDynamicDim(dim) ? error << ", whose size is " << size
                                        : error;
        }
        position +=
            index * frame[rows[firstSizeRow + indices.size() + dim]][lane];
      }
      if (privateElements &&
          (position >= *privateElements || span > *privateElements - position))
        return refuse() << " uses element " << static_cast<int64_t>(position)
                        << " of a buffer of " << *privateElements;
      frame[location.address][lane] = frame[rows[0]][lane] + position * stride;
      return success();
    });
  });
  return location;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Slot ThreadDecoder::getRow(OpFoldResult number) {
  if (auto value = dyn_cast<Value>(number))
    return getSlot(value);
  Slot row = allocate(1);
  (void)decodeConstant(row, 1, cast<Attribute>(number));
  return row;
}

LogicalResult ThreadDecoder::emitView(Value view, Value source,
                                      std::vector<Slot> rows) {
  if (auto found = privateMemRefs.find(source);
      found != privateMemRefs.end() && failed(markPrivate(view, found->second)))
    return failure();
  return emitRows(view, std::move(rows));
}

LogicalResult ThreadDecoder::decode(memref::ReinterpretCastOp op) {
  std::vector<Slot> rows = {getSlot(op.getSource())};
  for (OpFoldResult number : llvm::concat<OpFoldResult>(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides()))
    rows.push_back(getRow(number));
  return emitView(op, op.getSource(), std::move(rows));
}

LogicalResult ThreadDecoder::decode(memref::ExtractStridedMetadataOp op) {
  std::vector<Slot> rows = listRows(op.getSource());
  for (auto [result, row] : llvm::drop_begin(llvm::zip(op.getResults(), rows)))
    bind(result, row);
  return emitView(op.getBaseBuffer(), op.getSource(),
                  {rows[0], getRow(Builder(op).getIndexAttr(0))});
}

LogicalResult ThreadDecoder::decode(memref::TransposeOp op) {
  std::vector<Slot> source = listRows(op.getIn()), rows = source;
  AffineMap order = op.getPermutation();
  for (unsigned first : {firstSizeRow, firstSizeRow + order.getNumDims()})
    for (unsigned dim : llvm::seq(order.getNumDims()))
      rows[first + dim] = source[first + order.getDimPosition(dim)];
  return emitView(op, op.getIn(), std::move(rows));
}

LogicalResult ThreadDecoder::decode(memref::ViewOp op) {
  Builder b(op);
  ElementSignature signature({b.getIndexType(), b.getIndexType()},
                             b.getIndexType());
  auto compute = [&](StringRef name, Slot left, Slot right) {
    Slot result = allocate(1);
    emitFunction(result, {left, right}, getLanes(),
                 getArithmetic(name, signature));
    return result;
  };
  std::vector<Slot> rows = {
      compute("addi", getSlot(op.getSource()), getSlot(op.getByteShift())),
      getRow(b.getIndexAttr(0))};
  for (OpFoldResult size :
       getMixedValues(op.getType().getShape(), op.getSizes(), b))
    rows.push_back(getRow(size));
  size_t rank = op.getType().getRank();
  rows.resize(firstSizeRow + 2 * rank, getRow(b.getIndexAttr(1)));
  for (size_t dim = rank; dim > 1; --dim)
    rows[firstSizeRow + rank + dim - 2] =
        compute("muli", rows[firstSizeRow + rank + dim - 1],
                rows[firstSizeRow + dim - 1]);
  return emitRows(op, std::move(rows));
}

LogicalResult ThreadDecoder::decode(memref::DimOp op) {
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!dim || *dim < 0 ||
      *dim >= cast<MemRefType>(op.getSource().getType()).getRank())
    return op.emitOpError("must name a dimension of its memref");
  return emitRows(op, {listRows(op.getSource())[firstSizeRow + *dim]});
}

LogicalResult ThreadDecoder::decodeMemRefOp(Operation *op) {
  auto keep = [&](Operation *op) {
    Value source = op->getOperand(0), view = op->getResult(0);
    // Each access takes its kind of memory from the memref's type.
    return simt::isShared(source.getType()) == simt::isShared(view.getType())
               ? emitView(view, source, listRows(source))
               : refuse(op);
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<memref::DimOp, memref::ExtractStridedMetadataOp,
            memref::GetGlobalOp, memref::ReinterpretCastOp, memref::TransposeOp,
            memref::ViewOp>([&](auto op) { return decode(op); })
      .Case<memref::AssumeAlignmentOp, memref::CastOp,
            memref::MemorySpaceCastOp>(keep)
      .Case([&](memref::ExtractAlignedPointerAsIndexOp op) {
        return emitRows(op, {getSlot(op.getSource())});
      })
      .Case([&](memref::AllocaOp op) {
        return simt::isShared(op.getType()) ? refuse(op) : definePrivate(op);
      })
      .Case([&](gpu::DynamicSharedMemoryOp op) {
        return defineMemRef(op, DeviceState::sharedBase);
      })
      .Default([&](Operation *op) { return decodeAsyncOp(op); });
}
