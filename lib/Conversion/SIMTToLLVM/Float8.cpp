//===- Float8.cpp - Conversions of 8-bit floats ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kiln;

/// Element `index` of a pair; a scalar stands for both.
static Value getHalfOfPair(ImplicitLocOpBuilder &b, Value pair, int index) {
  if (!isa<VectorType>(pair.getType()))
    return pair;
  return LLVM::ExtractElementOp::create(b, pair, createLLVMInt(b, 32, index));
}

/// The format of `narrow`, if one instruction converts it to and from `wide`.
static FloatType getFormat(const Chip &chip, Type narrow, Type wide) {
  auto vector = dyn_cast<VectorType>(wide);
  if ((vector && vector.getNumElements() != 2) ||
      !getElementTypeOrSelf(wide).isF32() ||
      !simt::convertsFloat8(chip, narrow))
    return nullptr;
  return cast<FloatType>(getElementTypeOrSelf(narrow));
}

namespace {
template <typename OpTy>
struct Float8Pattern : VendorPattern<OpTy> {
  Float8Pattern(const LLVMTypeConverter &converter, const Chip &chip,
                Float8Converter vendor)
      : VendorPattern<OpTy>(converter, chip), vendor(vendor) {}

  Float8Converter vendor;
};

struct ExtendFloat8Lowering : Float8Pattern<arith::ExtFOp> {
  using Float8Pattern::Float8Pattern;

  LogicalResult
  matchAndRewrite(arith::ExtFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    FloatType format = getFormat(chip, op.getIn().getType(), op.getType());
    if (!format)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result = vendor.decode(b, format, castToBits(b, adaptor.getIn(), 16));
    if (!isa<VectorType>(op.getType()))
      result = getHalfOfPair(b, result, 0);
    if (result.getType() != op.getType())
      result = LLVM::FPExtOp::create(b, op.getType(), result);
    rewriter.replaceOp(op, result);
    return success();
  }
};

struct TruncateToFloat8Lowering : Float8Pattern<arith::TruncFOp> {
  using Float8Pattern::Float8Pattern;

  LogicalResult
  matchAndRewrite(arith::TruncFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    FloatType format = getFormat(chip, op.getType(), op.getIn().getType());
    if (!format || op.getRoundingmode())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value second = getHalfOfPair(b, adaptor.getIn(), 1);
    Value first = getHalfOfPair(b, adaptor.getIn(), 0);
    rewriter.replaceOp(
        op, castFromBits(b, vendor.encode(b, format, first, second),
                         getTypeConverter()->convertType(op.getType())));
    return success();
  }
};
} // namespace

void kiln::populateFloat8ConversionPatterns(const LLVMTypeConverter &converter,
                                            RewritePatternSet &patterns,
                                            const Chip &chip,
                                            Float8Converter vendor) {
  patterns.add<ExtendFloat8Lowering, TruncateToFloat8Lowering>(converter, chip,
                                                               vendor);
}
