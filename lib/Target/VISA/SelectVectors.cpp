//===- SelectVectors.cpp - Moves between elements and lanes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace kiln::visa;

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

Cells Selector::selectRearrangement(Instruction &instruction) {
  Value *first = instruction.getOperand(0);
  Cells cells = getCells(first);
  // An index out of range gives poison, for which any element will do.
  auto getIndex = [&](unsigned operand) {
    auto *index = dyn_cast<ConstantInt>(instruction.getOperand(operand));
    if (!index)
      refuse("index at run time into this vector");
    return index ? index->getLimitedValue(cells.size() - 1) : 0;
  };
  switch (instruction.getOpcode()) {
  case Instruction::Freeze:
    std::ranges::replace(cells, Cell(), Cell::getConstant(0));
    return cells;
  case Instruction::ExtractValue:
    // Of a compare-and-swap, whose second result `legalize` has replaced.
    return cells;
  case Instruction::ExtractElement:
    return {cells[getIndex(1)]};
  case Instruction::InsertElement:
    cells[getIndex(2)] = get(instruction.getOperand(1))[0];
    return cells;
  default:
    cells.append(getCells(instruction.getOperand(1)));
    return map_to_vector<1>(
        cast<ShuffleVectorInst>(instruction).getShuffleMask(),
        [&](int index) { return index < 0 ? Cell() : cells[index]; });
  }
}

Cells Selector::selectIndirect(CallInst &call) {
  Operand whole = get(call.getArgOperand(0));
  Operand offset = get(call.getArgOperand(1), false);
  unsigned bytes = getBytes(whole.type);
  whole.type = getIntegerType(bytes, true);
  if (getBuiltin(&call) == Builtin::ReadIndirect) {
    Cell start = emitter.pack(
        whole, Packing::getDense(bytes, whole.cells.size(), false));
    Operand part =
        emitter.allocate(whole.type, getLength(call.getType()), false);
    emitter.moveIndirect(part, Emitter::Direction::From, start, offset);
    return part.cells;
  }
  Operand result = emitter.duplicate(whole);
  Operand part = emitter.duplicate(get(call.getArgOperand(2)).as(whole.type));
  emitter.moveIndirect(part, Emitter::Direction::To, result[0], offset);
  return result.cells;
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

/// One lane's element, as a uniform one.
static Cell getLane(Cell cell, unsigned lane) {
  return cell.isVarying()
             ? Cell{cell.storage, cell.offset + lane * cell.laneStride}
             : cell;
}

/// The value that `value` has in `lane`; null if it depends on anything else.
static Constant *evaluateInLane(Value *value, unsigned lane,
                                const DataLayout &layout, unsigned depth = 6) {
  if (getBuiltin(value) == Builtin::LaneId)
    return ConstantInt::get(value->getType(), lane);
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth == 0 || isa<PHINode>(instruction))
    return dyn_cast<Constant>(value);
  SmallVector<Constant *> operands;
  for (Value *operand : instruction->operand_values())
    if (!operands.emplace_back(
            evaluateInLane(operand, lane, layout, depth - 1)))
      return nullptr;
  return ConstantFoldInstOperands(instruction, operands, layout);
}

/// Gives lane i the dword of lane `sources[i]` by a few moves of regions;
/// yields nothing if that takes more than an indirect move would.
Cells Selector::permute(const Operand &value, ArrayRef<unsigned> sources) {
  constexpr unsigned maxMoves = 4;
  Operand result = emitter.allocate(value.type, 1, true);
  // A destination can have every lane, every second or every fourth.
  std::optional<std::pair<Operand, Operand>> best;
  unsigned fewest = maxMoves + 1;
  for (unsigned stride : {1, 2, 4}) {
    Operand to{value.type, {}}, from{value.type, {}};
    for (unsigned first : seq(stride)) {
      for (unsigned lane = first; lane < laneCount; lane += stride) {
        to.cells.push_back(getLane(result[0], lane));
        from.cells.push_back(getLane(value[0], sources[lane]));
      }
    }
    if (unsigned moves = Emitter::countCopies(to, from); moves < fewest) {
      fewest = moves;
      best = {to, from};
    }
  }
  if (!best)
    return {};
  emitter.copy(best->first, best->second);
  return result.cells;
}

Cells Selector::selectShuffle(CallInst &call) {
  Operand value = get(call.getArgOperand(0));
  if (!value.isVarying())
    return value.cells;

  SmallVector<unsigned> sources;
  for (unsigned lane : seq(laneCount))
    if (auto *source = dyn_cast_or_null<ConstantInt>(
            evaluateInLane(call.getArgOperand(1), lane, layout)))
      sources.push_back(source->getZExtValue() % laneCount);
  if (sources.size() == laneCount) {
    if (all_equal(sources))
      return emitter.duplicate({value.type, {getLane(value[0], sources[0])}})
          .cells;
    if (Cells cells = permute(value, sources); !cells.empty())
      return cells;
  }

  // Even a disabled lane needs an address within the variable.
  using enum ElementType;
  Operand lane = get(call.getArgOperand(1)).as(UW);
  Operand offsets =
      emitter.allocate(UW, lane.isVarying() ? laneCount : 1, false);
  Operand lanes{UW, {}};
  for (unsigned index : seq(offsets.cells.size()))
    lanes.cells.push_back(getLane(lane[0], index));
  emitter.emit(Opcode::AND, offsets,
               {lanes, Operand::getConstant(UW, laneCount - 1)});
  emitter.emit(
      Opcode::SHL, offsets,
      {offsets, Operand::getConstant(UW, Log2_32(value[0].laneStride))});
  Cell displacement{offsets[0].storage, 0, lane.isVarying() ? getBytes(UW) : 0};
  Operand result = emitter.allocate(value.type, 1, lane.isVarying());
  emitter.moveIndirect(result, Emitter::Direction::From, value[0],
                       {UW, {displacement}});
  return result.cells;
}

/// The elements of all lanes, active or not, as one uniform vector.
static Operand getAllLanes(const Operand &value) {
  return {value.type, map_to_vector<1>(seq(laneCount), [&](unsigned lane) {
            return getLane(value[0], lane);
          })};
}

/// Each step combines two halves of what is left, so the result is uniform.
Cells Selector::reduce(Operand value, Opcode opcode, bool neighboursFirst) {
  value.cells = getAllLanes(value).cells;
  for (size_t half = laneCount / 2; half != 0; half /= 2) {
    Operand sides[] = {{value.type, {}}, {value.type, {}}};
    for (auto [index, cell] : enumerate(value.cells))
      sides[neighboursFirst ? index % 2 : index / half].cells.push_back(cell);
    value = emitter.compute(opcode, value.type, sides);
  }
  return value.cells;
}

Cells Selector::selectReduce(CallInst &call) {
  return reduce(get(call.getArgOperand(0), getConstantArgument(call, 2)),
                getConstantArgument<Opcode>(call, 1),
                getConstantArgument(call, 3));
}

/// Only active lanes replace a number that is too high with their own.
Cells Selector::selectFirstLane(CallInst &call) {
  Operand own = get(call.getArgOperand(0));
  Operand numbers = emitter.allocate(own.type, 1, /*isVarying=*/true);
  emitter.copy(getAllLanes(numbers), Operand::getConstant(own.type, laneCount));
  emitter.emit(Opcode::MIN, numbers, {numbers, own});
  return reduce(numbers, Opcode::MIN, /*neighboursFirst=*/false);
}

//===----------------------------------------------------------------------===//
// DPAS
//===----------------------------------------------------------------------===//

Cells Selector::selectDpas(CallInst &call) {
  using namespace PatternMatch;
  using enum ElementType;
  bool isVarying = options.lanes > 1;
  DpasShape shape{getConstantArgument<Precision>(call, 5),
                  getConstantArgument<Precision>(call, 6),
                  getConstantArgument(call, 7)};
  auto getAccumulatorType = [&](Type *type) {
    return type->isIntOrIntVectorTy(16) ? BF : getType(type);
  };
  auto getPacking = [&](Type *type, unsigned alignment = registerBytes) {
    Packing packing =
        Packing::getDense(getBytes(getType(type)), getLength(type), isVarying);
    packing.alignment = alignment;
    return packing;
  };

  // The scales of each block along K start a half register.
  auto packScales = [&](Value *scales, unsigned count) -> Cell {
    if (match(scales, m_SpecificInt(unitScale)))
      return {};
    bool isSplit = shape.getScaleBlocks() > 1;
    unsigned perBlock = isVarying ? laneCount : count;
    Operand value = get(scales);
    Packing packing{.bytes = shape.getScaleExtent(perBlock),
                    .alignment = perBlock,
                    .elementStride = 1,
                    .laneStride = isVarying,
                    .run = isVarying ? 1 : count,
                    .runStride = DpasShape::scaleBlockStride};
    // Both blocks must be in one register.
    if (isSplit && value[0].offset % registerBytes >= packing.runStride)
      packing.alignment = registerBytes;
    return emitter.pack(value, packing);
  };
  Cell scaleB = packScales(call.getArgOperand(3), DpasShape::columns);
  Cell scaleA = packScales(call.getArgOperand(4), shape.rows);
  bool isScaled = scaleB.storage || scaleA.storage;

  auto pack = [&](Value *value, unsigned alignment = registerBytes) {
    return emitter.pack(get(value), getPacking(value->getType(), alignment));
  };
  Value *matrixC = call.getArgOperand(0);
  Cell accumulator = match(matrixC, m_Zero()) ? Cell() : pack(matrixC);
  Cell matrixB = pack(call.getArgOperand(1));
  Cell matrixA =
      pack(call.getArgOperand(2),
           isScaled ? registerBytes : shape.getBytesOfA() / shape.rows);
  Operand result =
      emitter.allocate(getType(call.getType()), getLength(call.getType()),
                       getPacking(call.getType()));

  auto region = [&](Cell start, ElementType type) {
    return start.storage ? emitter.createRegion(start, type) : nullptr;
  };
  ElementType packed = isScaled ? UD : D;
  mlir::Value operands[] = {
      region(result[0], getAccumulatorType(call.getType())),
      region(accumulator, getAccumulatorType(matrixC->getType())),
      region(matrixB, packed),
      region(matrixA, packed),
      region(scaleB, UB),
      region(scaleA, UB)};
  DpasOp::create(b, operands[0], operands[2], shape.b, operands[3], shape.a,
                 shape.rows, operands[1], operands[4], operands[5]);
  return result.cells;
}
