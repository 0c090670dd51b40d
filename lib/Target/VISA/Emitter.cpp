//===- Emitter.cpp - Instructions on elements wherever they lie -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"

using namespace mlir;
using namespace kiln::visa;

static constexpr Strides broadcast = {0, 1, 0};

Cell Cell::operator+(unsigned bytes) const {
  Cell part = *this;
  if (bits)
    part.bits = *bits >> 8 * bytes;
  else if (storage)
    part.offset += bytes;
  return part;
}

Packing Packing::getDense(unsigned bytes, size_t count, bool isVarying) {
  unsigned stride = isVarying ? bytes * laneCount : bytes;
  unsigned total = stride * count;
  return {.bytes = total,
          .alignment = getBytes(getAlignment(total)),
          .elementStride = stride,
          .laneStride = isVarying ? bytes : 0};
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

/// The region that has `size` uniform cells from `first` on, if there is one.
static std::optional<Strides> findStrides(const Operand &operand, size_t first,
                                          unsigned size) {
  Cell start = operand[first];
  auto holds = [&](Strides strides) {
    return llvm::all_of(llvm::seq(size), [&](unsigned channel) {
      unsigned distance = strides.getOffset(channel) * getBytes(operand.type);
      return operand[first + channel] == start + distance;
    });
  };
  if (holds(broadcast))
    return broadcast;
  if (!start.storage)
    return std::nullopt;

  auto getDistance = [&](unsigned channel) {
    return (operand[first + channel].offset - start.offset) /
           getBytes(operand.type);
  };
  for (unsigned width = 1; width < size; width *= 2) {
    Strides strides{getDistance(width), width, width > 1 ? getDistance(1) : 0};
    if (!strides.isEncodable() || !holds(strides))
      continue;
    unsigned end = start.offset +
                   (strides.getOffset(size - 1) + 1) * getBytes(operand.type);
    if (Variable(start.storage).countRegisters(start.offset, end) <= 2)
      return strides;
  }
  return std::nullopt;
}

/// The most uniform elements, from `first` on, that one instruction can take.
static unsigned findSize(const Operand &destination, ArrayRef<Operand> sources,
                         size_t first, unsigned limit) {
  unsigned size = llvm::bit_floor(
      std::min<size_t>(limit, destination.cells.size() - first));
  for (; size > 1; size /= 2) {
    std::optional<Strides> strides = findStrides(destination, first, size);
    if (strides && strides->isWritable() &&
        llvm::all_of(sources, [&](const Operand &source) {
          return findStrides(source, first, size).has_value();
        }))
      break;
  }
  return size;
}

unsigned Emitter::countCopies(const Operand &destination,
                              const Operand &source) {
  unsigned count = 0;
  for (size_t first = 0; first < destination.cells.size(); ++count)
    first += findSize(destination, source, first, maxChannels);
  return count;
}

Value Emitter::getVariable(Value storage, ElementType type) {
  Variable variable(storage);
  if (variable.type == type)
    return storage;
  Value &alias = aliases[{storage, type}];
  if (!alias) {
    OpBuilder after(b.getContext());
    after.setInsertionPointAfterValue(storage);
    alias = AliasOp::create(after, b.getLoc(), storage, 0,
                            variable.getSizeInBytes() / getBytes(type), type);
  }
  return alias;
}

Value Emitter::createRegion(Cell start, ElementType type, Strides strides) {
  return RegionOp::create(b, getVariable(start.storage, type),
                          start.offset / getBytes(type), strides.row,
                          strides.width, strides.column);
}

/// Immediates take no modifiers, and are never bytes.
static Value createImmediate(ImplicitLocOpBuilder &b, const Operand &operand,
                             uint64_t given) {
  ElementType type = operand.type;
  APInt bits(8 * getBytes(type), given, false, /*implicitTrunc=*/true);
  if (operand.isAbsolute)
    bits = isFloat(type) ? bits.getLoBits(bits.getBitWidth() - 1) : bits.abs();
  if (operand.isNegated)
    bits =
        isFloat(type) ? bits ^ APInt::getSignMask(bits.getBitWidth()) : -bits;
  if (type == ElementType::BF)
    return ImmediateOp::create(b, bits.getZExtValue() << 16, ElementType::F);
  if (getBytes(type) == 1) {
    bits = isSigned(type) ? bits.sext(16) : bits.zext(16);
    type = getIntegerType(2, isSigned(type));
  }
  return ImmediateOp::create(b, bits.getZExtValue(), type);
}

Value Emitter::createOperand(const Operand &operand, Piece piece) {
  Cell cell = operand[piece.first];
  if (!cell.storage)
    return createImmediate(b, operand, cell.bits.value_or(0));
  Strides strides = piece.isVarying || operand.cells.size() == 1
                        ? Strides{cell.laneStride / getBytes(operand.type)}
                        : *findStrides(operand, piece.first, piece.size);
  auto region =
      createRegion(cell, operand.type, strides).getDefiningOp<RegionOp>();
  region.setNegated(operand.isNegated);
  region.setAbsolute(operand.isAbsolute);
  return region;
}

//===----------------------------------------------------------------------===//
// Elementwise instructions
//===----------------------------------------------------------------------===//

Operand Emitter::allocate(ElementType type, size_t count,
                          const Packing &packing) {
  Cell start{.storage = DeclOp::create(b, packing.bytes / getBytes(type), type,
                                       std::max(getAlignment(packing.alignment),
                                                getAlignment(packing.bytes))),
             .laneStride = packing.laneStride};
  Operand operand{type, {}};
  for (size_t index : llvm::seq(count))
    operand.cells.push_back(start + packing.getOffset(index));
  return operand;
}

void Emitter::emit(const Computation &computation, const Operand &destination,
                   ArrayRef<Operand> sources) {
  const std::optional<Condition> &condition = computation.condition;
  SmallVector<Operand> read(sources);
  if (condition)
    llvm::append_range(read, condition->sides);
  unsigned limit = condition ? laneCount : maxChannels;
  bool isVarying = destination.isVarying();

  for (size_t first = 0; first < destination.cells.size();) {
    Piece piece{first,
                isVarying ? laneCount
                          : findSize(destination, read, first, limit),
                isVarying};
    first += isVarying ? 1 : piece.size;
    if (sources.size() == 1 && sources[0][piece.first].isUndefined())
      continue;
    Value predicate;
    if (condition)
      predicate = condition->sides.empty()
                      ? condition->predicate.storage
                      : createComparison(*condition, piece);
    Value written = createOperand(destination, piece);
    auto operands = llvm::map_to_vector(sources, [&](const Operand &source) {
      return createOperand(source, piece);
    });
    AluOp::create(
        b, computation.opcode, piece.getMask(), piece.size, written, operands,
        predicate,
        condition && condition->isInverted != condition->predicate.isInverted,
        computation.table
            ? b.getI32IntegerAttr(static_cast<int32_t>(*computation.table))
            : nullptr);
  }
}

Operand Emitter::compute(const Computation &computation, ElementType type,
                         ArrayRef<Operand> sources) {
  size_t count = 1;
  bool isVarying = false;
  auto include = [&](const Operand &operand) {
    count = std::max(count, operand.cells.size());
    isVarying |= operand.isVarying();
  };
  llvm::for_each(sources, include);
  if (computation.condition) {
    llvm::for_each(computation.condition->sides, include);
    isVarying |= computation.condition->isVarying();
  }
  Operand result = allocate(type, count, isVarying);
  emit(computation, result, sources);
  return result;
}

void Emitter::copy(const Operand &destination, const Operand &source) {
  ElementType type =
      destination.type == ElementType::BF ? ElementType::W : destination.type;
  emit(Opcode::MOV, destination.as(type), source.as(type));
}

Operand Emitter::duplicate(const Operand &source) {
  Operand result =
      allocate(source.type, source.cells.size(), source.isVarying());
  copy(result, source);
  return result;
}

//===----------------------------------------------------------------------===//
// Rearranging bytes
//===----------------------------------------------------------------------===//

/// The one cell that has `parts`, of `bytes` each, if there is one.
static std::optional<Cell> join(ArrayRef<Cell> parts, unsigned bytes) {
  if (llvm::none_of(parts, [](Cell part) { return part.storage; })) {
    uint64_t bits = 0;
    for (Cell part : llvm::reverse(parts))
      bits = bits << 8 * bytes |
             (part.bits.value_or(0) & llvm::maxUIntN(8 * bytes));
    return Cell::getConstant(bits);
  }
  Cell start = parts.front();
  unsigned total = bytes * parts.size();
  for (auto [index, part] : llvm::enumerate(parts))
    if (part != start + index * bytes)
      return std::nullopt;
  if (Variable(start.storage).getAlignmentAt(start.offset) < total ||
      start.laneStride % total != 0)
    return std::nullopt;
  return start;
}

Operand Emitter::reinterpret(const Operand &value, ElementType type) {
  unsigned from = getBytes(value.type);
  unsigned to = getBytes(type);
  Operand result{type, {}};
  if (to <= from) {
    for (Cell cell : value.cells)
      for (unsigned offset = 0; offset < from; offset += to)
        result.cells.push_back(cell + offset);
    return result;
  }
  // No destination has a stride of eight.
  if (to == 8 * from)
    return reinterpret(reinterpret(value, ElementType::D), type);

  auto joinAll = [&](ArrayRef<Cell> rest) {
    for (result.cells.clear(); !rest.empty(); rest = rest.drop_front(to / from))
      if (std::optional<Cell> whole = join(rest.take_front(to / from), from))
        result.cells.push_back(*whole);
      else
        return false;
    return true;
  };
  if (joinAll(value.cells))
    return result;
  result = allocate(type, value.cells.size() * from / to, value.isVarying());
  copy(reinterpret(result, getIntegerType(from, true)), value);
  return result;
}

Cell Emitter::pack(const Operand &value, const Packing &packing) {
  Cell start = value.cells.front();
  auto isInPlace = [&](auto entry) {
    return entry.value() == start + packing.getOffset(entry.index());
  };
  if (start.storage && start.laneStride == packing.laneStride &&
      llvm::all_of(llvm::enumerate(value.cells), isInPlace)) {
    Variable variable(start.storage);
    if (variable.getAlignmentAt(start.offset) >= packing.alignment &&
        start.offset + packing.bytes <= variable.getSizeInBytes())
      return start;
  }
  Operand packed = allocate(value.type, value.cells.size(), packing);
  copy(packed, value);
  return packed.cells.front();
}

void Emitter::moveIndirect(const Operand &value, Direction direction,
                           Cell start, const Operand &displacement) {
  bool isVarying = displacement.isVarying();
  Value address = AddressOp::create(b, isVarying ? laneCount : 1);
  Value variable = getVariable(start.storage, value.type);
  AddrAddOp::create(b, address, variable, start.offset,
                    createOperand(displacement, {0, 1, isVarying}));
  Piece piece{0,
              isVarying ? laneCount : static_cast<unsigned>(value.cells.size()),
              isVarying};
  Value to = createOperand(value, piece);
  Value from = IndirectOp::create(b, address, variable, piece.size > 1, 1, 0);
  if (direction == Direction::To)
    std::swap(to, from);
  AluOp::create(b, Opcode::MOV, piece.getMask(), piece.size, to, from,
                /*predicate=*/nullptr, /*inverted=*/false, /*table=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Predicates
//===----------------------------------------------------------------------===//

Value Emitter::createComparison(const Condition &condition, Piece piece) {
  Value predicate = PredicateOp::create(b, piece.size);
  Value lhs = createOperand(condition.sides[0], piece);
  CmpOp::create(b, condition.relation, piece.getMask(), piece.size, predicate,
                lhs, createOperand(condition.sides[1], piece));
  return predicate;
}

/// A uniform predicate has its bit in every channel.
Cell Emitter::evaluate(const Condition &condition) {
  Cell result = condition.predicate;
  if (!condition.sides.empty())
    result = {.storage = createComparison(
                  condition, {0, laneCount, condition.isVarying()}),
              .laneStride = condition.isVarying()};
  result.isInverted ^= condition.isInverted;
  return result;
}

Value Emitter::withoutInversion(Cell predicate) {
  if (!predicate.isInverted)
    return predicate.storage;
  Value result = PredicateOp::create(b, laneCount);
  LogicOp::create(b, Opcode::NOT, result, predicate.storage);
  return result;
}

Cell Emitter::combine(Opcode opcode, Cell lhs, Cell rhs) {
  Cell result{.storage = PredicateOp::create(b, laneCount),
              .laneStride = lhs.isVarying() || rhs.isVarying()};
  if (opcode == Opcode::XOR || (lhs.isInverted && rhs.isInverted)) {
    result.isInverted =
        opcode != Opcode::XOR || lhs.isInverted != rhs.isInverted;
    lhs.isInverted = rhs.isInverted = false;
    if (opcode != Opcode::XOR)
      opcode = opcode == Opcode::AND ? Opcode::OR : Opcode::AND;
  }
  LogicOp::create(b, opcode, result.storage,
                  ValueRange{withoutInversion(lhs), withoutInversion(rhs)});
  return result;
}
