//===- DecomposeScaledDot.cpp - tt.dot_scaled as tt.dot -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;
using arith::CmpIPredicate;

static constexpr int kF32MantissaBits = 23;
static constexpr int kF32Bias = 127;

static Value extendToI32(TileBuilder &b, Value bytes) {
  Type i32 = IntegerType::get(bytes.getContext(), 32);
  return arith::ExtUIOp::create(b, withElementType(bytes.getType(), i32),
                                bytes);
}

static Value convertFloats(TileBuilder &b, Value value, Type element) {
  Type type = withElementType(value.getType(), element);
  return type == value.getType() ? value
                                 : FpToFpOp::create(b, type, value, nullptr);
}

/// The f32 for the e2m1 number in the low four bits of each i32.
static Value decodeE2M1(TileBuilder &b, Value codes) {
  Value magnitude = b.binary<arith::AndIOp>(codes, 0b0111);
  // From code 2, which is 1.0, the exponent only lacks f32's bias.
  Value normal = b.binary<arith::ShLIOp>(
      b.binary<arith::AddIOp>(magnitude, 2 * (kF32Bias - 1)),
      kF32MantissaBits - 1);
  // Codes 0 and 1 are 0.0 and 0.5.
  Value subnormal =
      b.binary<arith::MulIOp>(magnitude, (kF32Bias - 1) << kF32MantissaBits);
  Value bits = arith::SelectOp::create(
      b, b.compare(CmpIPredicate::ult, magnitude, 2), subnormal, normal);
  Value sign =
      b.binary<arith::ShLIOp>(b.binary<arith::AndIOp>(codes, 0b1000), 28);
  return b.bitcast(arith::OrIOp::create(b, bits, sign),
                   Float32Type::get(codes.getContext()));
}

/// The f32 for each e8m0 byte.
static Value decodeE8M0(TileBuilder &b, Value bytes) {
  Value exponent = extendToI32(b, bytes);
  Value bits = b.binary<arith::ShLIOp>(exponent, kF32MantissaBits);
  // The top mantissa bit makes 2^-127 of zero, and NaN of infinity.
  Value isLeast = b.compare(CmpIPredicate::eq, exponent, 0);
  Value isNaN = b.compare(CmpIPredicate::eq, exponent, 0xFF);
  Value isSpecial = arith::OrIOp::create(b, isLeast, isNaN);
  bits = arith::SelectOp::create(
      b, isSpecial, b.binary<arith::OrIOp>(bits, 1 << (kF32MantissaBits - 1)),
      bits);
  return b.bitcast(bits, Float32Type::get(bytes.getContext()));
}

/// For the formats that have a byte or more to a number.
static Type getFloatType(ScaledFormat format, MLIRContext *context) {
  if (format == ScaledFormat::E4M3)
    return Float8E4M3FNType::get(context);
  if (format == ScaledFormat::E5M2)
    return Float8E5M2Type::get(context);
  if (format == ScaledFormat::BF16)
    return BFloat16Type::get(context);
  return Float16Type::get(context);
}

/// A factor's numbers as f32. `packedDim` is where e2m1 has two to a byte.
static Value decodeFactor(TileBuilder &b, Value factor, ScaledFormat format,
                          unsigned packedDim) {
  MLIRContext *context = factor.getContext();
  if (format != ScaledFormat::E2M1) {
    // Triton 3.2 passes floats as their bits.
    if (getElementTypeOrSelf(factor).isInteger())
      factor = b.bitcast(factor, getFloatType(format, context));
    return convertFloats(b, factor, Float32Type::get(context));
  }
  Value bytes = extendToI32(b, factor);
  Value codes = JoinOp::create(b, bytes, b.binary<arith::ShRUIOp>(bytes, 4));
  SmallVector<int64_t> shape(getShape(factor.getType()));
  shape[packedDim] *= 2;
  return decodeE2M1(b, b.reshape(b.moveLastDimTo(codes, packedDim + 1), shape));
}

/// Multiplies f32 `numbers` by their scales, whose last dimension is along K.
static Value applyScales(TileBuilder &b, Value numbers, Value scales,
                         unsigned kDim) {
  scales = getElementTypeOrSelf(scales).isInteger()
               ? decodeE8M0(b, scales)
               : convertFloats(b, scales, getElementTypeOrSelf(numbers));
  scales = ExpandDimsOp::create(b, b.moveLastDimTo(scales, kDim), kDim + 1);
  ArrayRef<int64_t> shape = getShape(numbers.getType());
  SmallVector<int64_t> runs(getShape(scales.getType()));
  runs[kDim + 1] = shape[kDim] / runs[kDim];
  return arith::MulFOp::create(b, numbers,
                               b.reshape(b.stretch(scales, runs), shape));
}

/// Whether bf16's eight significant bits hold a factor times its scale.
static bool fitsBF16(ScaledFormat format, Value scales) {
  if (format == ScaledFormat::FP16)
    return false;
  return !scales || getElementTypeOrSelf(scales).isInteger() ||
         format != ScaledFormat::BF16;
}

static LogicalResult decomposeScaledDot(DotScaledOp op,
                                        PatternRewriter &rewriter) {
  TileBuilder b(rewriter, op.getLoc());
  Type element = fitsBF16(op.getAFormat(), op.getAScale()) &&
                         fitsBF16(op.getBFormat(), op.getBScale())
                     ? rewriter.getBF16Type()
                     : rewriter.getF32Type();
  auto expand = [&](Value factor, Value scales, ScaledFormat format,
                    bool isPackedAlongK, unsigned kDim, unsigned otherDim) {
    Value numbers =
        decodeFactor(b, factor, format, isPackedAlongK ? kDim : otherDim);
    if (scales)
      numbers = applyScales(b, numbers, scales, kDim);
    return convertFloats(b, numbers, element);
  };
  unsigned columns = op.getType().getRank() - 1;
  unsigned rows = columns - 1;
  Value lhs = expand(op.getA(), op.getAScale(), op.getAFormat(),
                     op.getLhsKPack(), /*kDim=*/columns, rows);
  Value rhs = expand(op.getB(), op.getBScale(), op.getBFormat(),
                     op.getRhsKPack(), /*kDim=*/rows, columns);
  rewriter.replaceOpWithNewOp<DotOp>(op, lhs, rhs, op.getC());
  return success();
}

void kiln::tt::populateScaledDotPatterns(RewritePatternSet &patterns) {
  patterns.add(decomposeScaledDot);
}
