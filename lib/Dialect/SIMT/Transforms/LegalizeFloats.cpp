//===- LegalizeFloats.cpp - Narrow floats in terms of f32 -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;
using arith::CmpFPredicate;
using arith::CmpIPredicate;
using arith::RoundingMode;

static constexpr int f32MantissaBits = 23;
static constexpr int f32Bias = 127;

static bool hasFloats(Type type, unsigned width) {
  return getElementTypeOrSelf(type).isFloat(width);
}

/// Whether integer arithmetic converts `type`, since the chip lacks it.
static bool isEmulatedBF16(const Chip &chip, Type type) {
  return !chip.hasBFloat16 && getElementTypeOrSelf(type).isBF16();
}

namespace {
/// The parameters of an 8-bit float type.
struct Float8Format {
  explicit Float8Format(Type type) {
    const llvm::fltSemantics &semantics =
        cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
    mantissaBits = static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1;
    bias = 1 - APFloat::semanticsMinExponent(semantics);
    largest = APFloat::getLargest(semantics).convertToFloat();
    hasNegativeZero = APFloat::getZero(semantics, true).isNegative();
  }

  int getNaNBits() const { return hasNegativeZero ? 0x7F : 0x80; }
  /// The distance between subnormal numbers is 2 to this power.
  int getSubnormalExponent() const { return 1 - bias - mantissaBits; }

  int mantissaBits;
  int bias;
  float largest;
  /// If not, its bits are the only NaN.
  bool hasNegativeZero;
};

/// Builds conversions of scalars, or of vectors as long as `shape`.
class ConversionBuilder {
public:
  ConversionBuilder(Operation *op, OpBuilder &builder)
      : b(op->getLoc(), builder), shape(op->getResult(0).getType()),
        i32Type(like(b.getI32Type())), f32Type(like(b.getF32Type())) {}

  Value widenToF32(Value value);
  Value narrowToOddF32(Value value);
  Value narrowTowardZero(Value value, Type type);
  Value decodeFloat8(Value value);
  Value encodeFloat8(Value value, Type type);
  Value decodeBF16(Value value);
  Value encodeBF16(Value value);
  Value roundIntegerToOdd(Value value, bool isSigned);

private:
  Value shrinkE4M3(Value bits);
  Value shrinkE4M3InWords(Value bytes);
  Value decodeToF16(Value value);

  Type like(Type element) { return withElementType(shape, element); }
  Value i32(int value) { return createInt(b, i32Type, value); }
  Value f32(float value) {
    return b.createOrFold<arith::BitcastOp>(f32Type,
                                            i32(llvm::bit_cast<int>(value)));
  }
  Value bitsOf(Value value) {
    unsigned width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
    return arith::BitcastOp::create(b, like(b.getIntegerType(width)), value);
  }
  template <typename OpTy>
  Value apply(Value lhs, int rhs) {
    return OpTy::create(b, lhs, createInt(b, lhs.getType(), rhs));
  }
  Value compare(CmpIPredicate predicate, Value lhs, int rhs) {
    return arith::CmpIOp::create(b, predicate, lhs,
                                 createInt(b, lhs.getType(), rhs));
  }

  ImplicitLocOpBuilder b;
  Type shape;
  Type i32Type;
  Type f32Type;
};
} // namespace

Value ConversionBuilder::widenToF32(Value value) {
  if (value.getType() == f32Type)
    return value;
  return arith::ExtFOp::create(b, f32Type, value);
}

/// Marks an inexact result in its last bit, so that rounding it again gives
/// what rounding `value` once would.
Value ConversionBuilder::narrowToOddF32(Value value) {
  Value narrow = narrowTowardZero(value, f32Type);
  Value exact = arith::ExtFOp::create(b, value.getType(), narrow);
  Value inexact = arith::CmpFOp::create(b, CmpFPredicate::ONE, exact, value);
  Value lastBit = arith::ExtUIOp::create(b, i32Type, inexact);
  return arith::BitcastOp::create(
      b, f32Type, arith::OrIOp::create(b, bitsOf(narrow), lastBit));
}

/// Rounds to nearest, and steps back if that went away from zero.
Value ConversionBuilder::narrowTowardZero(Value value, Type type) {
  Value nearest = arith::TruncFOp::create(b, type, value);
  Value exact = arith::ExtFOp::create(b, value.getType(), nearest);
  Value rounded = math::AbsFOp::create(b, exact);
  Value original = math::AbsFOp::create(b, value);
  Value grew = arith::CmpFOp::create(b, CmpFPredicate::OGT, rounded, original);
  Value bits = bitsOf(nearest);
  Value smaller = apply<arith::SubIOp>(bits, 1);
  if (hasFloats(type, 8) && !Float8Format(type).hasNegativeZero) {
    Value isNegativeZero = compare(CmpIPredicate::eq, smaller, INT8_MIN);
    smaller = arith::SelectOp::create(b, isNegativeZero,
                                      createInt(b, bits.getType(), 0), smaller);
  }
  return arith::BitcastOp::create(
      b, type, arith::SelectOp::create(b, grew, smaller, bits));
}

/// Turns the f8E4M3FN numbers in the upper bytes of the 16-bit halves of `bits`
/// into f16 numbers that are 256 times too small. No step carries out of a
/// half.
Value ConversionBuilder::shrinkE4M3(Value bits) {
  unsigned each = getElementTypeOrSelf(bits).isInteger(32) ? 0x10001 : 1;
  Value sign = apply<arith::AndIOp>(bits, 0x8000 * each);
  Value magnitude = apply<arith::AndIOp>(bits, 0x7F00 * each);
  // Only a NaN's magnitude overflows, to what becomes the exponent's top bit.
  Value isNaN = apply<arith::AndIOp>(
      apply<arith::AddIOp>(magnitude, 0x100 * each), 0x8000 * each);
  return arith::OrIOp::create(
      b, sign,
      apply<arith::ShRUIOp>(arith::OrIOp::create(b, magnitude, isNaN), 1));
}

/// The same for whole words of `bytes`, which need not be taken apart.
Value ConversionBuilder::shrinkE4M3InWords(Value bytes) {
  int64_t count = cast<VectorType>(bytes.getType()).getNumElements();
  Value words = vector::BitCastOp::create(
      b, VectorType::get(count / 4, b.getI32Type()), bytes);
  auto shrink = [&](Value bits) {
    return vector::BitCastOp::create(
        b, VectorType::get(count / 2, b.getF16Type()), shrinkE4M3(bits));
  };
  // Only the odd bytes are upper ones already. The shuffle interleaves both.
  Value even = shrink(apply<arith::ShLIOp>(words, 8)), odd = shrink(words);
  auto order = llvm::map_to_vector(llvm::seq(count), [&](int64_t index) {
    return index / 2 + index % 2 * (count / 2);
  });
  return vector::ShuffleOp::create(b, even, odd, order);
}

/// For the two formats with a negative zero, which lie within f16's.
Value ConversionBuilder::decodeToF16(Value value) {
  Type result = like(b.getF16Type());
  auto getUpperBytes = [&] {
    return apply<arith::ShLIOp>(
        arith::ExtUIOp::create(b, like(b.getI16Type()), bitsOf(value)), 8);
  };
  if (isa<Float8E5M2Type>(getElementTypeOrSelf(value)))
    return arith::BitcastOp::create(b, result, getUpperBytes());
  auto vector = dyn_cast<VectorType>(result);
  Value small =
      vector && vector.getRank() == 1 && vector.getNumElements() % 4 == 0
          ? shrinkE4M3InWords(bitsOf(value))
          : arith::BitcastOp::create(b, result, shrinkE4M3(getUpperBytes()));
  // The product also normalises subnormal numbers.
  return arith::MulFOp::create(b, small, createFloat(b, result, 256));
}

Value ConversionBuilder::decodeFloat8(Value value) {
  Float8Format format(value.getType());
  if (format.hasNegativeZero)
    return widenToF32(decodeToF16(value));

  Value bits = arith::ExtUIOp::create(b, i32Type, bitsOf(value));
  Value magnitude = apply<arith::AndIOp>(bits, 0x7F);
  Value normal = apply<arith::AddIOp>(
      apply<arith::ShLIOp>(magnitude, f32MantissaBits - format.mantissaBits),
      (f32Bias - format.bias) << f32MantissaBits);
  Value steps = arith::UIToFPOp::create(b, f32Type, magnitude);
  Value subnormal = bitsOf(arith::MulFOp::create(
      b, steps, f32(std::ldexp(1.0F, format.getSubnormalExponent()))));
  Value isSubnormal =
      compare(CmpIPredicate::ult, magnitude, 1 << format.mantissaBits);
  Value result = arith::SelectOp::create(b, isSubnormal, subnormal, normal);

  Value sign = apply<arith::ShLIOp>(apply<arith::AndIOp>(bits, 0x80), 24);
  result = arith::OrIOp::create(b, result, sign);
  Value isNaN = compare(CmpIPredicate::eq, bits, format.getNaNBits());
  return arith::BitcastOp::create(
      b, f32Type, arith::SelectOp::create(b, isNaN, i32(INT32_MAX), result));
}

/// Rounds an f32 to nearest, ties to even, and saturates.
Value ConversionBuilder::encodeFloat8(Value value, Type type) {
  Float8Format format(type);
  int droppedBits = f32MantissaBits - format.mantissaBits;
  Value bits = bitsOf(value);
  Value magnitude = apply<arith::MinUIOp>(apply<arith::AndIOp>(bits, INT32_MAX),
                                          llvm::bit_cast<int>(format.largest));

  Value isOdd =
      apply<arith::AndIOp>(apply<arith::ShRUIOp>(magnitude, droppedBits), 1);
  Value rounded = apply<arith::AddIOp>(
      arith::AddIOp::create(b, magnitude, isOdd), (1 << (droppedBits - 1)) - 1);
  Value normal =
      apply<arith::SubIOp>(apply<arith::ShRUIOp>(rounded, droppedBits),
                           (f32Bias - format.bias) << format.mantissaBits);

  // Adding a number whose last place is one subnormal step makes the adder
  // round, and leaves the number of steps in the low bits.
  float anchor =
      std::ldexp(1.0F, format.getSubnormalExponent() + f32MantissaBits);
  Value absolute = arith::BitcastOp::create(b, f32Type, magnitude);
  Value subnormal = apply<arith::SubIOp>(
      bitsOf(arith::AddFOp::create(b, absolute, f32(anchor))),
      llvm::bit_cast<int>(anchor));
  Value isSubnormal = compare(CmpIPredicate::ult, magnitude,
                              (f32Bias + 1 - format.bias) << f32MantissaBits);
  Value result = arith::SelectOp::create(b, isSubnormal, subnormal, normal);

  Value sign = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 24), 0x80);
  if (!format.hasNegativeZero) {
    Value isZero = compare(CmpIPredicate::eq, result, 0);
    sign = arith::SelectOp::create(b, isZero, i32(0), sign);
  }
  result = arith::OrIOp::create(b, result, sign);
  Value isNaN = arith::CmpFOp::create(b, CmpFPredicate::UNO, value, value);
  result = arith::SelectOp::create(b, isNaN, i32(format.getNaNBits()), result);
  return arith::BitcastOp::create(b, type,
                                  narrowTo(b, result, like(b.getI8Type())));
}

Value ConversionBuilder::decodeBF16(Value value) {
  Value bits = arith::ExtUIOp::create(b, i32Type, bitsOf(value));
  return arith::BitcastOp::create(b, f32Type, apply<arith::ShLIOp>(bits, 16));
}

/// Rounds an f32 to nearest, ties to even.
Value ConversionBuilder::encodeBF16(Value value) {
  // This NaN survives the rounding. With the shift last, one instruction can
  // pack two results.
  Value isNaN = arith::CmpFOp::create(b, CmpFPredicate::UNO, value, value);
  Value bits =
      arith::SelectOp::create(b, isNaN, i32(0x7FFF0000), bitsOf(value));
  Value isOdd = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 16), 1);
  Value result = apply<arith::ShRUIOp>(
      apply<arith::AddIOp>(arith::AddIOp::create(b, bits, isOdd), 0x7FFF), 16);
  return arith::BitcastOp::create(b, like(b.getBF16Type()),
                                  narrowTo(b, result, like(b.getI16Type())));
}

/// Does for an integer what narrowToOddF32() does for a float: the result is
/// exact as an f32.
Value ConversionBuilder::roundIntegerToOdd(Value value, bool isSigned) {
  Type type = value.getType();
  if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() <= f32MantissaBits)
    return value;
  Value size = isSigned ? math::AbsIOp::create(b, value) : value;
  Value zeros =
      math::CountLeadingZerosOp::create(b, apply<arith::OrIOp>(size, 1));
  Value dropped = apply<arith::ShRUIOp>(
      arith::ShRUIOp::create(b, createInt(b, type, -1), zeros),
      f32MantissaBits);
  // The sum carries into the last bit that is kept, unless all below are zero.
  Value carry = arith::AddIOp::create(
      b, arith::AndIOp::create(b, value, dropped), dropped);
  return arith::AndIOp::create(b, arith::OrIOp::create(b, value, carry),
                               apply<arith::XOrIOp>(dropped, -1));
}

namespace {
/// Leaves only extensions of 8-bit floats that the chip does, and those to f32.
struct LegalizeExtF : OpRewritePattern<arith::ExtFOp> {
  LegalizeExtF(MLIRContext *context, const Chip &chip)
      : OpRewritePattern(context), chip(chip) {}

  LogicalResult matchAndRewrite(arith::ExtFOp op,
                                PatternRewriter &rewriter) const override {
    Value input = op.getIn();
    bool isBF16 = isEmulatedBF16(chip, input.getType());
    if (!hasFloats(input.getType(), 8) && !isBF16)
      return failure();
    bool inHardware = convertsFloat8(chip, input.getType());
    if (inHardware && hasFloats(op.getType(), 32))
      return failure();

    ConversionBuilder builder(op, rewriter);
    Value wide = inHardware ? builder.widenToF32(input)
                 : isBF16   ? builder.decodeBF16(input)
                            : builder.decodeFloat8(input);
    if (hasFloats(op.getType(), 16))
      rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, op.getType(), wide);
    else if (hasFloats(op.getType(), 64))
      rewriter.replaceOpWithNewOp<arith::ExtFOp>(op, op.getType(), wide);
    else
      rewriter.replaceOp(op, wide);
    return success();
  }

  const Chip &chip;
};

/// Leaves only truncations to nearest; of those to 8-bit floats, only the ones
/// from f32 that the chip does.
struct LegalizeTruncF : OpRewritePattern<arith::TruncFOp> {
  LegalizeTruncF(MLIRContext *context, const Chip &chip)
      : OpRewritePattern(context), chip(chip) {}

  LogicalResult matchAndRewrite(arith::TruncFOp op,
                                PatternRewriter &rewriter) const override {
    Value input = op.getIn();
    Type type = op.getType();
    ConversionBuilder builder(op, rewriter);
    if (op.getRoundingmode() == RoundingMode::toward_zero) {
      rewriter.replaceOp(op, builder.narrowTowardZero(input, type));
      return success();
    }
    if (op.getRoundingmode() == RoundingMode::to_nearest_even) {
      rewriter.modifyOpInPlace(op, [&] { op.removeRoundingmodeAttr(); });
      return success();
    }
    // LLVM's own rounding takes a step more, to keep a NaN's payload.
    bool isBF16 = !chip.roundsToBFloat16 && getElementTypeOrSelf(type).isBF16();
    if (op.getRoundingmode() || (!hasFloats(type, 8) && !isBF16))
      return failure();

    if (!hasFloats(input.getType(), 32)) {
      Value single = hasFloats(input.getType(), 64)
                         ? builder.narrowToOddF32(input)
                         : builder.widenToF32(input);
      rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, type, single);
      return success();
    }
    if (convertsFloat8(chip, type))
      return failure();
    rewriter.replaceOp(op, isBF16 ? builder.encodeBF16(input)
                                  : builder.encodeFloat8(input, type));
    return success();
  }

  const Chip &chip;
};

/// Computes in f32 what no chip computes in a narrower type:
///   math.exp %x : bf16   becomes   truncf(math.exp(extf %x))
struct PromoteToF32 : OpTraitRewritePattern<OpTrait::Elementwise> {
  PromoteToF32(MLIRContext *context, const Chip &chip)
      : OpTraitRewritePattern(context), chip(chip) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        isa<arith::ExtFOp, arith::TruncFOp, arith::BitcastOp, arith::SelectOp>(
            op))
      return failure();
    auto isNarrow = [&](Type type) {
      return hasFloats(type, 8) || isEmulatedBF16(chip, type) ||
             (hasFloats(type, 16) && !worksOnHalves(op));
    };
    if (llvm::none_of(op->getOperandTypes(), isNarrow) &&
        llvm::none_of(op->getResultTypes(), isNarrow))
      return failure();

    ConversionBuilder builder(op, rewriter);
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands)
      if (isNarrow(operand.getType()))
        operand = builder.widenToF32(operand);
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
        isEmulatedBF16(chip, op->getResult(0).getType()))
      operands[0] =
          builder.roundIntegerToOdd(operands[0], isa<arith::SIToFPOp>(op));
    Operation *wide = rewriter.clone(*op);
    wide->setOperands(operands);
    SmallVector<Value> results = wide->getResults();
    for (Value &result : results) {
      Type type = result.getType();
      if (!isNarrow(type))
        continue;
      result.setType(withElementType(type, rewriter.getF32Type()));
      result = arith::TruncFOp::create(rewriter, op->getLoc(), type, result);
    }
    rewriter.replaceOp(op, results);
    return success();
  }

private:
  static bool worksOnHalves(Operation *op) {
    if (isa<arith::ArithDialect>(op->getDialect()))
      return !isa<arith::DivFOp, arith::RemFOp>(op);
    return isa<math::AbsFOp, math::CopySignOp, math::FmaOp>(op);
  }

  const Chip &chip;
};
} // namespace

void simt::populateLegalizeFloatsPatterns(RewritePatternSet &patterns,
                                          const Chip &chip) {
  patterns.add<LegalizeExtF, LegalizeTruncF, PromoteToF32>(
      patterns.getContext(), chip);
}
