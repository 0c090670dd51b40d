//===- Accesses.cpp - Tile ops that access memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileDecoder.h"

#include "kiln/Analysis/Dependence/Dependence.h"

#include <limits>

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

/// The elements that an op accesses.
struct TileDecoder::Addresses {
  /// Calls `access(index, data)` for each element that is not masked off, once
  /// its address has been checked. `access` returns whether it changed memory.
  template <typename Access>
  Status forEach(Frame &frame, AccessKind kind, Access access,
                 bool isTracked = true) const {
    unsigned bytes = type.getBytes();
    for (size_t i = 0; i < count; ++i) {
      if (!frame.isActive(i) || (mask && !frame[*mask][i]))
        continue;
      Word address = frame[pointers][i];
      std::optional<Place> place = context.memory.find(address, bytes);
      if (!place || (address & (bytes - 1)))
        return reportAddress(kind, i, address, place.has_value());
      bool changed = access(i, place->data);
      context.memory.version += changed;
      if (!isTracked)
        continue;
      RunningProgram &program = *context.current;
      if (auto earlier = context.races->record(program.races, op, *place, bytes,
                                               kind, changed))
        return reportRace(kind, i, address, *earlier);
      if (!place->argument || !context.isAliased[place->buffer])
        continue;
      if (auto earlier = program.argumentRaces.record(
              {op, *place->argument, kind, changed, count, IndexBits(i)},
              {place->data, bytes}, context.granule, context.dataDependence))
        return reportRace(kind, i, address, *earlier);
    }
    return Status::Running;
  }

  Word load(const uint8_t *data) const {
    Word word = loadWord(data, type.getBytes());
    // A boolean takes a byte, and any nonzero byte is true.
    return type.getWidth() == 1 ? word != 0 : word & type.getMask();
  }

  Status reportAddress(AccessKind kind, size_t index, Word address,
                       bool isInside) const;
  template <typename Earlier>
  Status reportRace(AccessKind kind, size_t index, Word address,
                    const Earlier &earlier) const {
    InFlightDiagnostic error = op->emitError("race: ");
    error << context.describe(shape, index) << getVerb(kind)
          << context.memory.describe(address);
    describe(error.attachNote(earlier.op->getLoc()), earlier);
    return Status::Failed;
  }
  void describe(Diagnostic &note, const ProgramRaces::Access &earlier) const;
  void describe(Diagnostic &note, const ArgumentRaces::Access &earlier) const;

  TileContext &context;
  Operation *op;
  ArrayRef<int64_t> shape;
  ElementType type;
  size_t count;
  Slot pointers;
  std::optional<Slot> mask;
};

Status TileDecoder::Addresses::reportAddress(AccessKind kind, size_t index,
                                             Word address,
                                             bool isInside) const {
  InFlightDiagnostic error =
      op->emitError(isInside ? "misaligned access: " : "out of bounds: ");
  error << context.describe(shape, index) << getVerb(kind);
  if (isInside)
    error << type.getBytes() << " bytes at "
          << context.memory.describe(address);
  else
    error << context.memory.describeStray(address);
  return Status::Failed;
}

void TileDecoder::Addresses::describe(
    Diagnostic &note, const ProgramRaces::Access &earlier) const {
  Dim3 grid = context.grid;
  note << "program "
       << formatId({earlier.program % grid[0],
                    earlier.program / grid[0] % grid[1],
                    earlier.program / grid[0] / grid[1]})
       << getVerb(earlier.kind) << "it here, and no atomic orders the two";
}

void TileDecoder::Addresses::describe(
    Diagnostic &note, const ArgumentRaces::Access &earlier) const {
  note << "program " << formatId(context.current->id) << getVerb(earlier.kind)
       << "it here through argument " << earlier.argument
       << ", with no barrier between";
}

TileDecoder::Addresses TileDecoder::getAddresses(Operation *op, Value pointer,
                                                 Value mask, Type valueType) {
  ElementType type(valueType);
  context.granule = std::min(context.granule, type.getBytes());
  return {context,
          op,
          tt::getShape(valueType),
          type,
          getWords(valueType),
          getSlot(pointer),
          getOptionalSlot(mask)};
}

/// Computes the pointers and the mask of the block that `source`, a block
/// pointer or a descriptor, addresses. A descriptor's block starts at
/// `indices`, the first of which may be a tile of rows, and is checked along
/// all dimensions.
TileDecoder::Addresses
TileDecoder::emitBlockAddresses(Operation *op, Value source, Type valueType,
                                ValueRange indices,
                                ArrayRef<int32_t> checkedDims) {
  Addresses addresses = getAddresses(op, source, nullptr, valueType);
  Slot pointers = addresses.pointers = allocate(addresses.count);
  Slot mask = addresses.mask.emplace(allocate(addresses.count));

  struct Dimension {
    size_t size;
    bool isChecked;
    std::optional<Slot> index = std::nullopt;
    std::optional<ElementType> indexType = std::nullopt;
    bool hasIndexPerRow = false;
  };
  SmallVector<Dimension> dims;
  for (auto [dim, size] :
       llvm::enumerate(BlockView::getBlockType(source.getType()).getShape()))
    dims.push_back({size_t(size), llvm::is_contained(checkedDims, dim)});
  for (auto [dim, index] : llvm::zip(dims, indices)) {
    bool isTile = tt::isTile(index.getType());
    dim = {isTile ? getRows(index.getType()) : dim.size, /*isChecked=*/true,
           getSlot(index), ElementType(index.getType()), isTile};
  }

  emit([=, bytes = addresses.type.getBytes(),
        slot = getSlot(source)](Frame &frame) {
    BlockView view(frame[slot], dims.size());
    frame[pointers][0] = view.base();
    frame[mask][0] = true;
    // Adds dimensions from the innermost, each repeating what is there.
    size_t inner = 1;
    for (size_t d = dims.size(); d--; inner *= dims[d].size) {
      const Dimension &dim = dims[d];
      for (size_t step = dim.size; step--;) {
        Word position = view.offset(d) + (dim.hasIndexPerRow ? 0 : step);
        if (dim.index)
          position += dim.indexType->read<int64_t>(
              frame[*dim.index][dim.hasIndexPerRow ? step : 0]);
        bool isInside =
            int64_t(position) >= 0 && int64_t(position) < int64_t(view.size(d));
        for (size_t i = 0; i < inner; ++i) {
          frame[pointers][step * inner + i] =
              frame[pointers][i] + position * view.stride(d) * bytes;
          frame[mask][step * inner + i] =
              frame[mask][i] && (isInside || !dim.isChecked);
        }
      }
    }
  });
  return addresses;
}

//===----------------------------------------------------------------------===//
// Loads, stores and atomics
//===----------------------------------------------------------------------===//

/// Element `i` is `other[i * otherStride]` or zero where it is masked off.
LogicalResult TileDecoder::emitLoad(const Addresses &addresses, Value result,
                                    std::optional<Slot> other,
                                    size_t otherStride, bool isVolatile) {
  emit([=, &context = context, slot = getSlot(result)](Frame &frame) {
    Word *words = frame[slot];
    if (addresses.mask)
      for (size_t i = 0; i < addresses.count; ++i)
        if (frame.isActive(i))
          words[i] = other ? frame[*other][i * otherStride] : 0;
    Status status = addresses.forEach(
        frame, AccessKind::Read,
        [&](size_t i, uint8_t *data) {
          words[i] = addresses.load(data);
          return false;
        },
        /*isTracked=*/!isVolatile);
    if (!isVolatile || status == Status::Failed)
      return status;
    context.races->onVolatileLoad(context.current->races);
    return context.current->polls.poll();
  });
  return success();
}

LogicalResult TileDecoder::emitStore(const Addresses &addresses, Value value) {
  emit([addresses, slot = getSlot(value)](Frame &frame) {
    return addresses.forEach(
        frame, AccessKind::Write, [&](size_t i, uint8_t *data) {
          return storeWord(data, addresses.type.getBytes(), frame[slot][i]);
        });
  });
  return success();
}

LogicalResult TileDecoder::emitAtomic(const Addresses &addresses, Slot result,
                                      Update update) {
  Operation *op = addresses.op;
  auto synchronize = [&context = context, op, isFence = isFence(op)] {
    context.races->onAtomic(context.current->races, !op->use_empty());
    if (isFence)
      context.current->argumentRaces.onFence(op);
  };
  emit([=, &context = context](Frame &frame) {
    for (size_t i = 0; i < addresses.count; ++i)
      if (frame.isActive(i))
        frame[result][i] = 0;
    uint64_t version = context.memory.version;
    synchronize();
    Status status = addresses.forEach(
        frame, AccessKind::Atomic, [&](size_t i, uint8_t *data) {
          Word old = frame[result][i] = addresses.load(data);
          return storeWord(data, addresses.type.getBytes(),
                           update(frame, old, i));
        });
    synchronize();
    if (status == Status::Failed || version != context.memory.version)
      return status;
    return context.current->polls.poll();
  });
  return success();
}

Word BlockView::getPadding(Type type, std::optional<tt::Padding> padding) {
  ElementType element(type);
  if (padding != tt::Padding::NaN || !element.isFloat())
    return 0;
  return element.write(std::numeric_limits<double>::quiet_NaN());
}

LogicalResult TileDecoder::decode(tt::LoadOp op) {
  Value pointer = op.getPtr();
  if (!tt::isBlockPointer(pointer.getType()))
    return emitLoad(getAddresses(op, pointer, op.getMask(), op.getType()), op,
                    getOptionalSlot(op.getOther()), 1, op.getIsVolatile());
  Slot padding = allocate(1);
  emit([padding, word = BlockView::getPadding(op.getType(), op.getPadding())](
           Frame &frame) { *frame[padding] = word; });
  return emitLoad(
      emitBlockAddresses(op, pointer, op.getType(), {}, op.getBoundaryCheck()),
      op, padding, 0, op.getIsVolatile());
}

LogicalResult TileDecoder::decode(tt::StoreOp op) {
  Value pointer = op.getPtr();
  Type type = op.getValue().getType();
  return emitStore(
      tt::isBlockPointer(pointer.getType())
          ? emitBlockAddresses(op, pointer, type, {}, op.getBoundaryCheck())
          : getAddresses(op, pointer, op.getMask(), type),
      op.getValue());
}

/// Joins memory with the elements at `operand`.
static auto getUpdate(ElementFunction combine, Slot operand) {
  return [=](Frame &frame, Word old, size_t i) {
    return apply(combine, old, frame[operand][i]);
  };
}

LogicalResult TileDecoder::decode(tt::AtomicRMWOp op) {
  ElementFunction combine =
      getCombiner(tt::stringifyAtomicKind(op.getKind()), op.getType());
  if (!combine)
    return op.emitOpError("cannot update elements of this type");
  return emitAtomic(getAddresses(op, op.getPtr(), op.getMask(), op.getType()),
                    getSlot(op), getUpdate(combine, getSlot(op.getValue())));
}

LogicalResult TileDecoder::decode(tt::AtomicCASOp op) {
  return emitAtomic(
      getAddresses(op, op.getPtr(), nullptr, op.getType()), getSlot(op),
      [expected = getSlot(op.getExpected()),
       desired = getSlot(op.getDesired())](Frame &frame, Word old, size_t i) {
        return old == frame[expected][i] ? frame[desired][i] : old;
      });
}

//===----------------------------------------------------------------------===//
// Block pointers and descriptors
//===----------------------------------------------------------------------===//

LogicalResult TileDecoder::emitMakeBlockView(Value result, Value base,
                                             ValueRange sizes,
                                             ValueRange strides,
                                             ValueRange offsets,
                                             tt::Padding padding) {
  RankedTensorType block = BlockView::getBlockType(result.getType());
  emit([slot = getSlot(result), base = getSlot(base),
        padding = BlockView::getPadding(block, padding),
        sizeType = ElementType(sizes.front().getType()),
        sizes = getSlots(sizes), strides = getSlots(strides),
        offsets = getSlots(offsets)](Frame &frame) {
    BlockView view(frame[slot], sizes.size());
    view.base() = *frame[base];
    view.padding() = padding;
    view.rounds() = false;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      view.size(dim) = sizeType.read<int64_t>(*frame[sizes[dim]]);
      view.stride(dim) = *frame[strides[dim]];
      view.offset(dim) =
          offsets.empty() ? 0 : llvm::SignExtend64<32>(*frame[offsets[dim]]);
    }
  });
  return success();
}

LogicalResult TileDecoder::decode(tt::MakeTensorPtrOp op) {
  return emitMakeBlockView(op, op.getBase(), op.getShape(), op.getStrides(),
                           op.getOffsets(), tt::Padding::Zero);
}

LogicalResult TileDecoder::decode(tt::MakeTensorDescOp op) {
  return emitMakeBlockView(op, op.getBase(), op.getShape(), op.getStrides(), {},
                           op.getPadding());
}

LogicalResult TileDecoder::decode(tt::AdvanceOp op) {
  emit([result = getSlot(op), source = getSlot(op.getPtr()),
        offsets = getSlots(op.getOffsets())](Frame &frame) {
    frame.move(result, source, BlockView::getWords(offsets.size()));
    BlockView view(frame[result], offsets.size());
    for (auto [dim, offset] : llvm::enumerate(offsets))
      view.offset(dim) += llvm::SignExtend64<32>(*frame[offset]);
  });
  return success();
}

/// For an op whose operands are a descriptor and the indices of its block.
LogicalResult TileDecoder::emitDescriptorLoad(Operation *op) {
  Value descriptor = op->getOperand(0), result = op->getResult(0);
  Addresses addresses = emitBlockAddresses(op, descriptor, result.getType(),
                                           op->getOperands().drop_front());
  if (failed(emitLoad(addresses, result,
                      getSlot(descriptor) + BlockView::paddingWord, 0)))
    return failure();
  emit([source = getSlot(descriptor), slot = getSlot(result),
        count = addresses.count,
        rank = BlockView::getBlockType(descriptor.getType()).getRank()](
           Frame &frame) {
    if (BlockView(frame[source], rank).rounds())
      for (Word &word : MutableArrayRef(frame[slot], count))
        word = roundToTF32(word);
  });
  return success();
}

LogicalResult TileDecoder::decode(tt::DescriptorStoreOp op) {
  return emitStore(emitBlockAddresses(op, op.getDesc(), op.getSrc().getType(),
                                      op.getIndices()),
                   op.getSrc());
}

LogicalResult TileDecoder::decode(tt::DescriptorScatterOp op) {
  return emitStore(emitBlockAddresses(op, op.getDesc(), op.getSrc().getType(),
                                      {op.getRows(), op.getColumn()}),
                   op.getSrc());
}

static ElementFunction getReduction(tt::DescriptorReduceOp op) {
  using Kind = tt::DescriptorReduceKind;
  Type type = op.getSrc().getType();
  ElementSignature signature({type, type}, type);
  // These count around a limit, as PTX's `atom.inc` and `atom.dec` do.
  if (op.getKind() == Kind::Inc)
    return lift(signature, [](Word old, Word limit) {
      return old >= limit ? 0 : old + 1;
    });
  if (op.getKind() == Kind::Dec)
    return lift(signature, [](Word old, Word limit) {
      return old == 0 || old > limit ? limit : old - 1;
    });

  std::string kind = tt::stringifyDescriptorReduceKind(op.getKind()).str();
  Type element = op.getDesc().getType().getBlockType().getElementType();
  if (element.isUnsignedInteger() &&
      llvm::is_contained({Kind::Min, Kind::Max}, op.getKind()))
    kind.insert(0, "u");
  return getCombiner(kind, type);
}

LogicalResult TileDecoder::decode(tt::DescriptorReduceOp op) {
  ElementFunction combine = getReduction(op);
  if (!combine)
    return op.emitOpError("cannot update elements of this type");
  Addresses addresses = emitBlockAddresses(
      op, op.getDesc(), op.getSrc().getType(), op.getIndices());
  return emitAtomic(addresses, allocate(addresses.count),
                    getUpdate(combine, getSlot(op.getSrc())));
}
