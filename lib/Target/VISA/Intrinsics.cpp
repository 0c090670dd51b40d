//===- Intrinsics.cpp - LLVM's intrinsics from the chip's instructions ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include <numbers>

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

namespace {
/// Expands one call.
class Expander {
public:
  Expander(IRBuilderBase &b, IntrinsicInst &call)
      : b(b), call(call), id(call.getIntrinsicID()), args(call.args()),
        x(args.front()), type(x->getType()), width(type->getScalarSizeInBits()),
        bitsType(type->getWithNewType(b.getIntNTy(width))) {}

  Value *expandIntegers();
  Value *expandFloats();

private:
  Value *integer(uint64_t value) { return ConstantInt::get(type, value); }
  Value *number(double value) { return ConstantFP::get(type, value); }
  Value *toBits(Value *value) { return b.CreateBitCast(value, bitsType); }
  Value *apply(Intrinsic::ID other, Value *value) {
    return b.CreateUnaryIntrinsic(other, value);
  }

  Value *countBits();
  Value *reverse();
  Value *shiftFunnel();
  Value *overflows(BinaryOpIntrinsic &op, Value *result);
  Value *computeInF32();
  Value *roundF64();
  Value *propagateNaN();
  Value *scale();
  Value *classify();

  IRBuilderBase &b;
  IntrinsicInst &call;
  Intrinsic::ID id;
  SmallVector<Value *> args;
  Value *x;
  Type *type;
  unsigned width;
  Type *bitsType;
};
} // namespace

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// The instructions count in 32 bits.
Value *Expander::countBits() {
  auto count = [&](Value *word) {
    if (id == Intrinsic::ctpop)
      return callInstruction(b, Opcode::CBIT, word);
    if (id == Intrinsic::ctlz)
      return callInstruction(b, Opcode::LZD, word);
    return b.CreateBinaryIntrinsic(
        Intrinsic::umin, callInstruction(b, Opcode::FBL, word),
        ConstantInt::get(word->getType(), std::min(width, 32U)));
  };
  if (width <= 32) {
    Value *bits = b.CreateTrunc(
        count(b.CreateZExt(x, type->getWithNewBitWidth(32))), type);
    return id == Intrinsic::ctlz ? b.CreateSub(bits, integer(32 - width))
                                 : bits;
  }
  if (width != 64)
    return nullptr;
  Value *first = getHalf(b, x, id == Intrinsic::ctlz);
  Value *second = count(getHalf(b, x, id != Intrinsic::ctlz));
  if (id != Intrinsic::ctpop)
    second = b.CreateSelect(b.CreateIsNull(first), second,
                            Constant::getNullValue(first->getType()));
  return b.CreateZExt(b.CreateAdd(count(first), second), type);
}

/// Of bits or of bytes.
Value *Expander::reverse() {
  unsigned wide = width <= 32 ? 32 : 64;
  Value *value = b.CreateZExt(x, type->getWithNewBitWidth(wide));
  bool ofBits = id == Intrinsic::bitreverse;
  if (ofBits && wide == 32) {
    value = callInstruction(b, Opcode::BFREV, value);
  } else {
    for (unsigned span = ofBits ? 1 : 8; span < wide; span *= 2) {
      APInt mask = APInt::getSplat(wide, APInt::getLowBitsSet(2 * span, span));
      Value *up = b.CreateShl(b.CreateAnd(value, mask), span);
      value = b.CreateOr(up, b.CreateAnd(b.CreateLShr(value, span), mask));
    }
  }
  return b.CreateTrunc(b.CreateLShr(value, wide - width), type);
}

Value *Expander::shiftFunnel() {
  bool isLeft = id == Intrinsic::fshl;
  if (x == args[1] && width == 32)
    return callInstruction(b, Opcode::ROL,
                           {x, isLeft ? args[2] : b.CreateNeg(args[2])});
  // The second shift is split so that it never goes the whole width.
  Value *amount = b.CreateURem(args[2], integer(width));
  Value *rest = b.CreateSub(integer(width - 1), amount);
  Value *high =
      isLeft ? b.CreateShl(x, amount) : b.CreateShl(b.CreateShl(x, 1), rest);
  return b.CreateOr(high, isLeft ? b.CreateLShr(b.CreateLShr(args[1], 1), rest)
                                 : b.CreateLShr(args[1], amount));
}

/// For a sum or a difference.
Value *Expander::overflows(BinaryOpIntrinsic &op, Value *result) {
  bool isSum = op.getBinaryOp() == Instruction::Add;
  if (!op.isSigned())
    return isSum ? b.CreateICmpULT(result, x) : b.CreateICmpULT(x, args[1]);
  Value *shouldShrink =
      isSum ? b.CreateIsNeg(args[1]) : b.CreateICmpSGT(args[1], integer(0));
  return b.CreateXor(shouldShrink, b.CreateICmpSLT(result, x));
}

Value *Expander::expandIntegers() {
  bool isNative = width == 16 || width == 32;
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call))
    return isNative ? nullptr
                    : b.CreateSelect(
                          b.CreateICmp(extreme->getPredicate(), x, args[1]), x,
                          args[1]);
  if (auto *order = dyn_cast<CmpIntrinsic>(&call)) {
    auto test = [&](CmpInst::Predicate predicate) {
      return b.CreateZExt(b.CreateICmp(predicate, x, args[1]), call.getType());
    };
    Value *isGreater = test(order->getGTPredicate());
    return b.CreateSub(isGreater, test(order->getLTPredicate()));
  }
  if (auto *op = dyn_cast<BinaryOpIntrinsic>(&call);
      op && op->getBinaryOp() != Instruction::Mul) {
    Value *result = b.CreateBinOp(op->getBinaryOp(), x, args[1]);
    Value *hasOverflowed = overflows(*op, result);
    if (isa<WithOverflowInst>(op))
      return b.CreateInsertValue(
          b.CreateInsertValue(PoisonValue::get(call.getType()), result, 0),
          hasOverflowed, 1);
    Value *limit =
        op->isSigned()
            ? b.CreateXor(b.CreateAShr(result, width - 1),
                          APInt::getSignMask(width))
            : ConstantInt::getSigned(
                  type, op->getBinaryOp() == Instruction::Add ? -1 : 0);
    return b.CreateSelect(hasOverflowed, limit, result);
  }

  switch (id) {
  case Intrinsic::abs: {
    if (isNative)
      return nullptr;
    Value *isNegative = b.CreateIsNeg(x);
    return b.CreateSelect(isNegative, b.CreateNeg(x), x);
  }
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
  case Intrinsic::ctpop:
    return countBits();
  case Intrinsic::bitreverse:
  case Intrinsic::bswap:
    return reverse();
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return shiftFunnel();
  default:
    return nullptr;
  }
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

Value *Expander::computeInF32() {
  Type *wide = type->getWithNewType(b.getFloatTy());
  for (Value *&arg : args)
    if (arg->getType() == type)
      arg = b.CreateFPExt(arg, wide);
  if (call.getType() != type)
    return b.CreateIntrinsic(call.getType(), id, args);
  return b.CreateFPTrunc(b.CreateIntrinsic(wide, id, args), type);
}

/// Adding 2^52 makes the adder round to an integer.
Value *Expander::roundF64() {
  Value *size = apply(Intrinsic::fabs, x);
  Value *anchor = number(0x1p52);
  Value *whole = b.CreateFSub(b.CreateFAdd(size, anchor), anchor);
  whole = b.CreateSelect(b.CreateFCmpOLT(size, anchor), whole, size);
  auto stepIf = [&](Value *condition, double step) {
    whole = b.CreateSelect(condition, b.CreateFAdd(whole, number(step)), whole);
  };
  if (id == Intrinsic::trunc)
    stepIf(b.CreateFCmpOGT(whole, size), -1);
  if (id == Intrinsic::floor || id == Intrinsic::ceil) {
    whole = b.CreateCopySign(whole, x);
    if (id == Intrinsic::floor)
      stepIf(b.CreateFCmpOGT(whole, x), -1);
    else
      stepIf(b.CreateFCmpOLT(whole, x), 1);
  }
  return b.CreateCopySign(whole, x);
}

/// The chip's extremes skip a NaN, and promise nothing for the sign of zero.
Value *Expander::propagateNaN() {
  bool isMaximum = id == Intrinsic::maximum;
  Value *y = args[1];
  Value *extreme = b.CreateBinaryIntrinsic(
      isMaximum ? Intrinsic::maxnum : Intrinsic::minnum, x, y);
  Value *bits = toBits(x);
  Value *merged = b.CreateBitCast(
      b.CreateBinOp(isMaximum ? Instruction::And : Instruction::Or, bits,
                    toBits(y)),
      type);
  extreme = b.CreateSelect(b.CreateFCmpOEQ(x, y), merged, extreme);
  return b.CreateSelect(b.CreateFCmpUNO(x, y), ConstantFP::getQNaN(type),
                        extreme);
}

/// Multiplies by three normal powers of two. The last takes all it can, so that
/// only it can round a result that is not zero.
Value *Expander::scale() {
  const fltSemantics &format = type->getScalarType()->getFltSemantics();
  int bias = APFloat::semanticsMaxExponent(format);
  auto limit = [&](int value) {
    return ConstantInt::getSigned(args[1]->getType(), value);
  };
  Value *rest = args[1];
  std::array<Value *, 3> steps;
  for (Value *&step : steps) {
    step = b.CreateBinaryIntrinsic(Intrinsic::smin, rest, limit(bias));
    step = b.CreateBinaryIntrinsic(Intrinsic::smax, step, limit(1 - bias));
    rest = b.CreateSub(rest, step);
  }
  Value *result = x;
  for (Value *step : llvm::reverse(steps)) {
    Value *field =
        b.CreateZExtOrTrunc(b.CreateAdd(step, limit(bias)), bitsType);
    Value *bits = b.CreateShl(field, APFloat::semanticsPrecision(format) - 1);
    result = b.CreateFMul(result, b.CreateBitCast(bits, type));
  }
  return result;
}

/// Each class is a range of bit patterns.
Value *Expander::classify() {
  const fltSemantics &format = type->getScalarType()->getFltSemantics();
  APInt sign = APInt::getSignMask(width);
  std::pair<FPClassTest, APInt> starts[] = {
      {fcZero, APInt(width, 0)},
      {fcSubnormal, APInt(width, 1)},
      {fcNormal, APFloat::getSmallestNormalized(format).bitcastToAPInt()},
      {fcInf, APFloat::getInf(format).bitcastToAPInt()},
      {fcSNan, APFloat::getInf(format).bitcastToAPInt() + 1},
      {fcQNan, APFloat::getQNaN(format).bitcastToAPInt()},
      {fcNone, sign}};
  Value *result = ConstantInt::getFalse(call.getType());
  for (auto [range, next] : zip(starts, drop_begin(starts))) {
    FPClassTest wanted =
        getConstantArgument<FPClassTest>(call, 1) & range.first;
    if (!wanted)
      continue;
    Value *bits = toBits(x);
    if (wanted == range.first)
      bits = b.CreateAnd(bits, ~sign);
    else if (wanted & fcNegative)
      bits = b.CreateXor(bits, sign);
    Value *rank = b.CreateSub(bits, ConstantInt::get(bitsType, range.second));
    result = b.CreateOr(
        b.CreateICmpULT(rank,
                        ConstantInt::get(bitsType, next.second - range.second)),
        result);
  }
  return result;
}

Value *Expander::expandFloats() {
  bool isHalf = type->getScalarType()->isHalfTy();
  auto round = [&](Opcode opcode) {
    return width == 32 ? callInstruction(b, opcode, x) : roundF64();
  };
  auto approximate = [&](Opcode opcode, double before,
                         double after) -> Value * {
    if (width != 32)
      return nullptr;
    return b.CreateFMul(
        callInstruction(b, opcode, b.CreateFMul(x, number(before))),
        number(after));
  };
  switch (id) {
  case Intrinsic::copysign: {
    APInt sign = APInt::getSignMask(width);
    Value *size = b.CreateAnd(toBits(x), ~sign);
    return b.CreateBitCast(b.CreateOr(size, b.CreateAnd(toBits(args[1]), sign)),
                           type);
  }
  case Intrinsic::is_fpclass:
    return classify();
  case Intrinsic::fabs:
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
  case Intrinsic::maxnum:
  case Intrinsic::minnum:
    if (isHalf)
      return nullptr;
    break;
  default:
    break;
  }
  if (width == 16)
    return computeInF32();

  switch (id) {
  case Intrinsic::maximum:
  case Intrinsic::minimum:
    return propagateNaN();
  case Intrinsic::ldexp:
    return args[1]->getType()->getScalarSizeInBits() >= 16 ? scale() : nullptr;
  case Intrinsic::floor:
    return round(Opcode::RNDD);
  case Intrinsic::ceil:
    return round(Opcode::RNDU);
  case Intrinsic::trunc:
    return round(Opcode::RNDZ);
  case Intrinsic::nearbyint:
  case Intrinsic::rint:
  case Intrinsic::roundeven:
    return round(Opcode::RNDE);
  case Intrinsic::round: {
    double belowHalf = width == 32 ? 0.5 - 0x1p-25 : 0.5 - 0x1p-54;
    return apply(Intrinsic::trunc,
                 b.CreateFAdd(x, b.CreateCopySign(number(belowHalf), x)));
  }
  // Only the math library's `native_` functions call these.
  case Intrinsic::exp:
    return approximate(Opcode::EXP, std::numbers::log2e, 1);
  case Intrinsic::exp2:
    return approximate(Opcode::EXP, 1, 1);
  case Intrinsic::log:
    return approximate(Opcode::LOG, 1, std::numbers::ln2);
  case Intrinsic::log2:
    return approximate(Opcode::LOG, 1, 1);
  case Intrinsic::log10:
    return approximate(Opcode::LOG, 1, std::numbers::ln2 / std::numbers::ln10);
  case Intrinsic::sin:
    return approximate(Opcode::SIN, 1, 1);
  case Intrinsic::cos:
    return approximate(Opcode::COS, 1, 1);
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat: {
    unsigned narrow = call.getType()->getScalarSizeInBits();
    if (narrow >= 32)
      return nullptr;
    Type *word = call.getType()->getWithNewBitWidth(32);
    Value *result = b.CreateIntrinsic(word, Intrinsic::fptosi_sat, x);
    bool isSigned = id == Intrinsic::fptosi_sat;
    result = b.CreateBinaryIntrinsic(
        Intrinsic::smax, result,
        ConstantInt::getSigned(word, isSigned ? minIntN(narrow) : 0));
    result = b.CreateBinaryIntrinsic(
        Intrinsic::smin, result,
        ConstantInt::get(word, maxUIntN(narrow - isSigned)));
    return b.CreateTrunc(result, call.getType());
  }
  default:
    return nullptr;
  }
}

Value *visa::expandIntrinsic(IRBuilderBase &b, IntrinsicInst &call) {
  // Hints.
  if (call.isAssumeLikeIntrinsic() && call.getType()->isVoidTy())
    return PoisonValue::get(b.getInt1Ty());
  if (call.getIntrinsicID() == Intrinsic::not_intrinsic || call.arg_empty())
    return nullptr;
  Type *type = call.getArgOperand(0)->getType();
  if (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() <= 64)
    return Expander(b, call).expandIntegers();
  return type->isFPOrFPVectorTy() ? Expander(b, call).expandFloats() : nullptr;
}
