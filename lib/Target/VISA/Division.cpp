//===- Division.cpp - Integer division, which the chips lack --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

static Value *multiplyHigh(IRBuilderBase &b, Value *x, const APInt &factor,
                           bool isSigned) {
  Type *type = x->getType();
  if (factor.getBitWidth() == 32)
    return callInstruction(b, Opcode::MULH, {x, ConstantInt::get(type, factor)},
                           isSigned);

  auto partial = [&](unsigned xHalf, unsigned factorHalf) {
    return b.CreateMul(b.CreateZExt(getHalf(b, x, xHalf), type),
                       ConstantInt::get(type, factor.extractBitsAsZExtValue(
                                                  32, 32 * factorHalf)));
  };
  auto addHalf = [&](Value *sum, Value *other, unsigned half) {
    return b.CreateAdd(sum, b.CreateZExt(getHalf(b, other, half), type));
  };
  Value *lowest = partial(0, 0);
  Value *middle = addHalf(partial(1, 0), lowest, 1);
  Value *other = addHalf(partial(0, 1), middle, 0);
  Value *high = addHalf(addHalf(partial(1, 1), middle, 1), other, 1);
  if (!isSigned)
    return high;
  high = b.CreateSub(high, b.CreateAnd(b.CreateAShr(x, 63), factor));
  return factor.isNegative() ? b.CreateSub(high, x) : high;
}

static Value *divideUnsigned(IRBuilderBase &b, Value *x, const APInt &divisor) {
  if (divisor.isPowerOf2())
    return b.CreateLShr(x, divisor.logBase2());
  auto magic = UnsignedDivisionByConstantInfo::get(divisor);
  Value *high =
      multiplyHigh(b, b.CreateLShr(x, magic.PreShift), magic.Magic, false);
  if (magic.IsAdd)
    high = b.CreateAdd(b.CreateLShr(b.CreateSub(x, high), 1), high);
  return b.CreateLShr(high, magic.PostShift);
}

static Value *divideSigned(IRBuilderBase &b, Value *x, const APInt &divisor) {
  unsigned width = divisor.getBitWidth();
  if (divisor.abs().isPowerOf2()) {
    Value *bias = b.CreateAnd(b.CreateAShr(x, width - 1), divisor.abs() - 1);
    Value *size = b.CreateAShr(b.CreateAdd(x, bias), divisor.countr_zero());
    return divisor.isNegative() ? b.CreateNeg(size) : size;
  }
  auto magic = SignedDivisionByConstantInfo::get(divisor);
  Value *high = multiplyHigh(b, x, magic.Magic, true);
  if (magic.Magic.isNegative() != divisor.isNegative())
    high = divisor.isNegative() ? b.CreateSub(high, x) : b.CreateAdd(high, x);
  high = b.CreateAShr(high, magic.ShiftAmount);
  return b.CreateAdd(high, b.CreateLShr(high, width - 1));
}

/// Multiplies, in f64, by a reciprocal that is too large by one part in 2^40.
/// That is more than the errors of one Newton step from the chip's estimate, so
/// an exact quotient is reached; and less than the 2^-32 by which any other
/// falls short of the next integer. Divisions by one number share the
/// reciprocal.
static Value *divideInF64(IRBuilderBase &b, Value *x, Value *y, bool isSigned) {
  Type *wide = x->getType()->getWithNewType(b.getDoubleTy());
  auto convert = [&](Value *integer, Type *type) {
    return isSigned ? b.CreateSIToFP(integer, type)
                    : b.CreateUIToFP(integer, type);
  };
  Value *estimate = b.CreateFPExt(
      callInstruction(b, Opcode::INV,
                      convert(y, wide->getWithNewType(b.getFloatTy()))),
      wide);
  Value *residual = b.CreateFMA(b.CreateFNeg(convert(y, wide)), estimate,
                                ConstantFP::get(wide, 1 + 0x1p-40));
  Value *reciprocal = b.CreateFMA(estimate, residual, estimate);
  Value *quotient = b.CreateFMul(convert(x, wide), reciprocal);
  return isSigned ? b.CreateFPToSI(quotient, x->getType())
                  : b.CreateFPToUI(quotient, x->getType());
}

Value *visa::expandDivision(IRBuilderBase &b, BinaryOperator &op) {
  Instruction::BinaryOps opcode = op.getOpcode();
  bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Value *x = op.getOperand(0);
  Value *y = op.getOperand(1);
  const APInt *divisor = nullptr;
  Value *quotient = nullptr;
  unsigned width = op.getType()->getScalarSizeInBits();
  if (width != 32 && width != 64)
    return nullptr;
  if (!PatternMatch::match(y, PatternMatch::m_APInt(divisor)))
    quotient = width == 32 ? divideInF64(b, x, y, isSigned) : nullptr;
  else if (divisor->isZero())
    return y;
  else
    quotient = (isSigned ? divideSigned : divideUnsigned)(b, x, *divisor);
  if (!quotient || opcode == Instruction::SDiv || opcode == Instruction::UDiv)
    return quotient;
  return b.CreateSub(x, b.CreateMul(quotient, y));
}
