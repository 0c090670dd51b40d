//===- SelectArithmetic.cpp - Elementwise instructions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kiln::visa;

/// `value`, if only `user` needs it, and could as well compute it itself.
static BinaryOperator *getAbsorbable(Value *value, const Instruction &user) {
  auto *inner = dyn_cast<BinaryOperator>(value);
  return inner && inner->hasOneUse() && inner->getParent() == user.getParent()
             ? inner
             : nullptr;
}

/// Gives a constant that fits it a 16-bit type, which multiplies in one step
/// and is all that instructions of three sources can hold.
static Operand narrowConstant(Operand operand) {
  if (getBytes(operand.type) != 4 || !all_equal(operand.cells) ||
      !operand[0].isConstant() || operand.isNegated)
    return operand;
  auto number = static_cast<int32_t>(*operand[0].bits);
  if (isInt<16>(number) || isUInt<16>(number))
    operand.type = getIntegerType(2, isInt<16>(number));
  return operand;
}

static bool isWideConstant(const Operand &operand) {
  return operand[0].isConstant() && getBytes(operand.type) > 2;
}

Operand Selector::getSource(Value *value, bool isSigned) {
  Value *inner = nullptr;
  if (value->getType()->getScalarType()->isBFloatTy())
    return get(value);
  if (isa<UnaryOperator>(value) && match(value, m_FNeg(m_Value(inner))))
    return -getSource(inner);
  if (match(value, m_FAbs(m_Value(inner)))) {
    Operand operand = get(inner);
    operand.isAbsolute = true;
    return operand;
  }
  if (value->getType()->isIntOrIntVectorTy(32) &&
      match(value, m_ZExtOrSExt(m_Value(inner))) &&
      inner->getType()->isIntOrIntVectorTy(16))
    return get(inner, isa<SExtInst>(value));
  return get(value, isSigned);
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

Condition Selector::getComparison(CmpInst &compare) {
  CmpInst::Predicate predicate = compare.getPredicate();
  // Of the comparisons that hold for a NaN, the chip has only `ne`.
  bool isInverted =
      CmpInst::isUnordered(predicate) && predicate != CmpInst::FCMP_UNE;
  if (isInverted)
    predicate = compare.getInversePredicate();
  Condition condition{.isInverted = isInverted};
  condition.relation =
      *symbolizeRelation(CmpInst::getPredicateName(predicate).take_back(2));
  for (Value *side : compare.operand_values())
    condition.sides.push_back(isa<FCmpInst>(compare)
                                  ? getSource(side)
                                  : get(side, !compare.isUnsigned()));
  return condition;
}

Condition Selector::getCondition(Value *value) {
  if (auto *compare = dyn_cast<CmpInst>(value);
      compare && value->getType()->isVectorTy())
    return getComparison(*compare);
  Operand operand{ElementType::UW, getCells(value)};
  if (operand[0].isPredicate())
    return {operand[0]};
  return {.sides = {operand, Operand::getConstant(operand.type, 0)}};
}

Cells Selector::selectCompare(CmpInst &compare) {
  Condition condition = getComparison(compare);
  if (!compare.getType()->isVectorTy())
    return {emitter.evaluate(condition)};
  using enum ElementType;
  return emitter
      .compute(condition, UW,
               {Operand::getConstant(UW, 1), Operand::getConstant(UW, 0)})
      .cells;
}

Cells Selector::selectChoice(SelectInst &choice) {
  Condition condition = getCondition(choice.getCondition());
  Type *type = choice.getType();
  if (type->isFPOrFPVectorTy() && getType(type) != ElementType::BF)
    return emitter
        .compute(condition, getType(type),
                 {getSource(choice.getTrueValue()),
                  getSource(choice.getFalseValue())})
        .cells;
  ElementType bits = getIntegerType(getBytes(getType(type)), true);
  return computeInHalves(condition, {get(choice.getTrueValue()).as(bits),
                                     get(choice.getFalseValue()).as(bits)})
      .cells;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static Operand takeHalf(const Operand &wide, unsigned half) {
  return {ElementType::UD, map_to_vector<1>(wide.cells, [&](Cell cell) {
            return cell + 4 * half;
          })};
}

/// Whether every element of `half` is the constant `bits`.
static bool isAll(const Operand &half, uint32_t bits) {
  return all_of(half.cells, [&](Cell cell) {
    return cell.bits && static_cast<uint32_t>(*cell.bits) == bits;
  });
}

/// For what treats each bit by itself, and has no 64-bit form.
Operand Selector::computeInHalves(const Computation &computation,
                                  ArrayRef<Operand> sources) {
  ElementType type = sources[0].type;
  if (getBytes(type) < 8)
    return emitter.compute(computation, type, sources);
  Operand result = emitter.allocate(
      type, sources[0].cells.size(),
      sources[0].isVarying() || sources[1].isVarying() ||
          (computation.condition && computation.condition->isVarying()));
  for (unsigned half : {0, 1})
    emitter.emit(computation, takeHalf(result, half),
                 {takeHalf(sources[0], half), takeHalf(sources[1], half)});
  return result;
}

/// The terms of a sum or a difference, each with whether it is subtracted.
static SmallVector<std::pair<Value *, bool>, 3> getTerms(Instruction &sum) {
  return {{sum.getOperand(0), false},
          {sum.getOperand(1), sum.getOpcode() == Instruction::Sub}};
}

static bool isSum(const Instruction *value) {
  return value && (value->getOpcode() == Instruction::Add ||
                   value->getOpcode() == Instruction::Sub);
}

Cells Selector::selectSum(Instruction &sum) {
  ElementType type = getType(sum.getType());
  auto toOperand = [&](std::pair<Value *, bool> term) {
    return term.second ? -get(term.first) : getSource(term.first);
  };
  auto terms = getTerms(sum);
  for (auto [side, term] : enumerate(terms)) {
    BinaryOperator *inner = getAbsorbable(term.first, sum);
    if (!isSum(inner) || getBytes(type) == 8 || absorbers.contains(inner))
      continue;
    auto three = getTerms(*inner);
    for (bool &isSubtracted : make_second_range(three))
      isSubtracted ^= term.second;
    three.push_back(terms[1 - side]);
    auto operands = map_to_vector(
        three, [&](auto each) { return narrowConstant(toOperand(each)); });
    if (any_of(operands, isWideConstant))
      continue;
    absorbers.insert(&sum);
    return emitter.compute(Opcode::ADD3, type, operands).cells;
  }
  return emitter.compute(Opcode::ADD, type, map_to_vector(terms, toOperand))
      .cells;
}

/// The multiplier takes 32 bits.
Cells Selector::selectWideProduct(Instruction &product) {
  using enum ElementType;
  SmallVector<Operand, 2> low, high;
  bool areSigned = true;
  for (Value *factor : product.operand_values()) {
    Value *narrow = nullptr;
    bool isExtended = match(factor, m_ZExtOrSExt(m_Value(narrow))) &&
                      narrow->getType()->isIntOrIntVectorTy(32);
    low.push_back(isExtended ? get(narrow, false) : takeHalf(get(factor), 0));
    bool isShort = computeKnownBits(factor, layout).countMaxActiveBits() <= 32;
    high.push_back(isShort ? Operand::getConstant(UD, 0)
                           : takeHalf(get(factor), 1));
    areSigned &= ComputeNumSignBits(factor, layout) > 32;
  }
  Operand result = emitter.allocate(Q, low[0].cells.size(),
                                    low[0].isVarying() || low[1].isVarying());
  emitter.emit(Opcode::MUL, takeHalf(result, 0), low);
  ElementType half = areSigned ? D : UD;
  Operand upper =
      emitter.compute(Opcode::MULH, half, {low[0].as(half), low[1].as(half)});
  for (unsigned side : {0, 1})
    if (!areSigned && !isAll(high[side], 0))
      upper = emitter.compute(
          Opcode::ADD, UD,
          {upper,
           emitter.compute(Opcode::MUL, UD, {high[side], low[1 - side]})});
  emitter.copy(takeHalf(result, 1), upper);
  return result.cells;
}

Cells Selector::selectBooleanLogic(Instruction &logic, Opcode opcode) {
  Cell lhs = emitter.evaluate(getCondition(logic.getOperand(0)));
  if (opcode == Opcode::XOR && match(logic.getOperand(1), m_One())) {
    lhs.isInverted ^= true;
    return {lhs};
  }
  return {emitter.combine(opcode, lhs,
                          emitter.evaluate(getCondition(logic.getOperand(1))))};
}

static unsigned applyLogic(const Instruction &logic, unsigned lhs,
                           unsigned rhs) {
  if (logic.getOpcode() == Instruction::And)
    return lhs & rhs;
  return logic.getOpcode() == Instruction::Or ? lhs | rhs : lhs ^ rhs;
}

Cells Selector::selectLogic(Instruction &logic, Opcode opcode) {
  if (logic.getType()->isIntegerTy(1))
    return selectBooleanLogic(logic, opcode);
  ElementType type = getType(logic.getType());
  for (unsigned side : {0, 1}) {
    BinaryOperator *inner = getAbsorbable(logic.getOperand(side), logic);
    if (!inner || !inner->isBitwiseLogicOp() || getBytes(type) == 8 ||
        absorbers.contains(inner))
      continue;
    // The middle source cannot be an immediate.
    Operand operands[] = {narrowConstant(get(inner->getOperand(1))),
                          get(inner->getOperand(0)),
                          narrowConstant(get(logic.getOperand(1 - side)))};
    if (any_of(operands, isWideConstant))
      continue;
    Computation function(Opcode::BFN);
    function.table = applyLogic(logic, applyLogic(*inner, 0xAA, 0xCC), 0xF0);
    absorbers.insert(&logic);
    return emitter.compute(function, type, operands).cells;
  }
  return computeInHalves(opcode,
                         {get(logic.getOperand(0)), get(logic.getOperand(1))})
      .cells;
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

Cells Selector::selectFloatSum(Instruction &sum) {
  Operand lhs = getSource(sum.getOperand(0)),
          rhs = getSource(sum.getOperand(1));
  return emitter
      .compute(Opcode::ADD, getType(sum.getType()),
               {lhs, sum.getOpcode() == Instruction::FSub ? -rhs : rhs})
      .cells;
}

Cells Selector::selectOpcode(Opcode opcode, bool isSigned, Type *type,
                             ArrayRef<Value *> args) {
  bool takesModifiers = type->isFPOrFPVectorTy() && opcode != Opcode::DIVM &&
                        opcode != Opcode::SQRTM;
  auto operands = map_to_vector(args, [&](Value *arg) {
    return takesModifiers ? getSource(arg) : get(arg, isSigned);
  });
  return emitter.compute(opcode, getType(type, isSigned), operands).cells;
}

Cells Selector::selectOperator(Instruction &instruction) {
  ElementType type = getType(instruction.getType());
  auto plain = [&](Opcode opcode, bool isSigned = true) {
    return selectOpcode(opcode, isSigned, instruction.getType(),
                        to_vector(instruction.operand_values()));
  };
  Value *first = instruction.getOperand(0);
  switch (instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
    return selectSum(instruction);
  case Instruction::Mul:
    if (getBytes(type) == 8)
      return selectWideProduct(instruction);
    return emitter
        .compute(Opcode::MUL, type,
                 {getSource(first),
                  narrowConstant(getSource(instruction.getOperand(1)))})
        .cells;
  case Instruction::And:
    return selectLogic(instruction, Opcode::AND);
  case Instruction::Or:
    return selectLogic(instruction, Opcode::OR);
  case Instruction::Xor:
    return selectLogic(instruction, Opcode::XOR);
  case Instruction::Shl:
    return emitter
        .compute(Opcode::SHL, type,
                 {getSource(first), get(instruction.getOperand(1))})
        .cells;
  case Instruction::LShr:
    return plain(Opcode::SHR, false);
  case Instruction::AShr:
    return plain(Opcode::ASR);
  case Instruction::FNeg:
    return emitter.compute(Opcode::MOV, type, getSource(&instruction)).cells;
  case Instruction::FAdd:
  case Instruction::FSub:
    return selectFloatSum(instruction);
  case Instruction::FMul:
    return plain(Opcode::MUL);
  case Instruction::FDiv:
    return plain(Opcode::DIVM);
  default:
    refuse(Twine("instruction '") + instruction.getOpcodeName() + "'");
    return {};
  }
}

Cells Selector::selectCast(CastInst &cast) {
  Value *source = cast.getOperand(0);
  ElementType type = getType(cast.getType(), !isa<FPToUIInst>(cast));
  if (isa<AddrSpaceCastInst>(cast)) {
    refuse("casts between address spaces");
    return {};
  }
  if (isa<BitCastInst, PtrToIntInst, IntToPtrInst>(cast)) {
    if (!fillsElements(cast.getType()) || !fillsElements(source->getType())) {
      refuse("packed form for booleans and integers of odd widths");
      return {};
    }
    return emitter.reinterpret(get(source), type).cells;
  }
  if (!isa<TruncInst>(cast)) {
    Operand operand = source->getType()->isFPOrFPVectorTy()
                          ? getSource(source)
                          : get(source, isa<SExtInst, SIToFPInst>(cast));
    Operand result = emitter.compute(Opcode::MOV, type, operand);
    if (fillsElements(source->getType()))
      return result.cells;
    bool isSigned = isa<SExtInst>(cast);
    ElementType wide = getIntegerType(std::max(getBytes(type), 2U), isSigned);
    Operand spare = Operand::getConstant(
        ElementType::UW,
        8 * getBytes(wide) - source->getType()->getScalarSizeInBits());
    result = emitter.compute(
        Opcode::SHL, wide, {emitter.compute(Opcode::MOV, wide, result), spare});
    return emitter
        .compute(isSigned ? Opcode::ASR : Opcode::SHR, wide, {result, spare})
        .cells;
  }

  // A part of an integer is already there.
  Value *whole = source;
  uint64_t shift = 0;
  if (!match(source, m_Shr(m_Value(whole), m_ConstantInt(shift))) ||
      shift % (8 * getBytes(type)) != 0 || !fillsElements(source->getType()) ||
      shift >= source->getType()->getScalarSizeInBits())
    std::tie(whole, shift) = std::pair(source, 0);
  return map_to_vector<1>(getCells(whole),
                          [&](Cell cell) { return cell + shift / 8; });
}

Cells Selector::selectIntrinsic(IntrinsicInst &call) {
  auto plain = [&](Opcode opcode, bool isSigned = true) {
    return selectOpcode(opcode, isSigned, call.getType(),
                        SmallVector<Value *>(call.args()));
  };
  switch (call.getIntrinsicID()) {
  case Intrinsic::abs:
  case Intrinsic::fabs: {
    Operand operand = get(call.getArgOperand(0));
    operand.isAbsolute = true;
    return emitter.compute(Opcode::MOV, operand.type, operand).cells;
  }
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
    return plain(Opcode::MAD);
  case Intrinsic::smin:
  case Intrinsic::minnum:
  case Intrinsic::minimumnum:
    return plain(Opcode::MIN);
  case Intrinsic::smax:
  case Intrinsic::maxnum:
  case Intrinsic::maximumnum:
    return plain(Opcode::MAX);
  case Intrinsic::umin:
    return plain(Opcode::MIN, false);
  case Intrinsic::umax:
    return plain(Opcode::MAX, false);
  case Intrinsic::sqrt:
    return plain(Opcode::SQRTM);
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat: {
    // A move saturates, but is undefined from a negative to an unsigned number.
    Operand operand = getSource(call.getArgOperand(0));
    bool isSigned = call.getIntrinsicID() == Intrinsic::fptosi_sat;
    if (!isSigned)
      operand =
          emitter.compute(Opcode::MAX, operand.type,
                          {operand, Operand::getConstant(operand.type, 0)});
    return emitter
        .compute(Opcode::MOV, getType(call.getType(), isSigned), operand)
        .cells;
  }
  default:
    refuse("intrinsic '" + call.getCalledFunction()->getName() + "'");
    return {};
  }
}
