//===- Arithmetic.cpp - NVIDIA's fast arithmetic --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace kiln;

static Value createF32(ImplicitLocOpBuilder &b, float value) {
  return LLVM::ConstantOp::create(b, b.getF32Type(), b.getF32FloatAttr(value));
}

/// `name` is one instruction of the special function unit. It would take three
/// more to keep subnormal numbers.
static Value approximate(ImplicitLocOpBuilder &b, StringRef name, Value x) {
  StringRef suffix = name == "ex2" ? "" : ".f";
  return callIntrinsic(b, "nvvm." + name + ".approx.ftz" + suffix, x.getType(),
                       x);
}

static Value approximate(ImplicitLocOpBuilder &b, math::ExpOp, Value x) {
  Value log2e = createF32(b, std::numbers::log2e_v<float>);
  return approximate(b, "ex2", LLVM::FMulOp::create(b, x, log2e));
}

static Value approximate(ImplicitLocOpBuilder &b, math::Exp2Op, Value x) {
  return approximate(b, "ex2", x);
}

static Value approximate(ImplicitLocOpBuilder &b, math::SqrtOp, Value x) {
  return approximate(b, "sqrt", x);
}

static Value approximate(ImplicitLocOpBuilder &b, math::RsqrtOp, Value x) {
  return approximate(b, "rsqrt", x);
}

/// The format's name in the conversion intrinsics; empty if it has none.
static StringRef getFloat8Name(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<Float8E4M3FNType>(element))
    return "e4m3x2";
  return isa<Float8E5M2Type>(element) ? "e5m2x2" : "";
}

/// Element `index` of a pair; a scalar stands for both.
static Value getHalfOfPair(ImplicitLocOpBuilder &b, Value pair, int index) {
  if (!isa<VectorType>(pair.getType()))
    return pair;
  return LLVM::ExtractElementOp::create(b, pair, createLLVMInt(b, 32, index));
}

static bool isScalarOrPair(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return !vector || vector.getNumElements() == 2;
}

namespace {
template <typename OpTy>
struct ApproximateLowering : nvvm::Pattern<OpTy> {
  using nvvm::Pattern<OpTy>::Pattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, approximate(b, op, adaptor.getOperand()));
    return success();
  }
};

/// `div.full` multiplies by a reciprocal, after scaling both operands if that
/// reciprocal would not be a normal number. Where divisions share a divisor the
/// steps are spelled out, so that LLVM can share all but two multiplications:
///   x / y   becomes   (x * s) * rcp(y * s)
struct DivLowering : nvvm::Pattern<arith::DivFOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(arith::DivFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    if (!sharesDivisor(op)) {
      rewriter.replaceOp(op, callIntrinsic(b, "nvvm.div.full", op.getType(),
                                           adaptor.getOperands()));
      return success();
    }

    Value size = LLVM::FAbsOp::create(b, adaptor.getRhs());
    Value scale = createF32(b, 1);
    auto scaleIf = [&](LLVM::FCmpPredicate compare, float limit, float factor) {
      Value beyond =
          LLVM::FCmpOp::create(b, compare, size, createF32(b, limit));
      scale = LLVM::SelectOp::create(b, beyond, createF32(b, factor), scale);
    };
    scaleIf(LLVM::FCmpPredicate::ogt, 0x1p126F, 0x1p-2F);
    scaleIf(LLVM::FCmpPredicate::olt, 0x1p-126F, 0x1p24F);
    Value reciprocal =
        approximate(b, "rcp", LLVM::FMulOp::create(b, adaptor.getRhs(), scale));
    rewriter.replaceOpWithNewOp<LLVM::FMulOp>(
        op, LLVM::FMulOp::create(b, adaptor.getLhs(), scale), reciprocal);
    return success();
  }

private:
  /// ptxas works out a constant's reciprocal itself.
  static bool sharesDivisor(arith::DivFOp op) {
    return !matchPattern(op.getRhs(), m_Constant()) &&
           llvm::any_of(op.getRhs().getUsers(), [&](Operation *user) {
             auto other = dyn_cast<arith::DivFOp>(user);
             return other && other != op && other.getRhs() == op.getRhs();
           });
  }
};

struct ExtendFloat8Lowering : nvvm::Pattern<arith::ExtFOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(arith::ExtFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    StringRef format = getFloat8Name(op.getIn().getType());
    if (!chip.hasFloat8Conversion || format.empty() ||
        !isScalarOrPair(op.getType()) ||
        !getElementTypeOrSelf(op.getType()).isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value halves = callIntrinsic(b, "nvvm." + format + ".to.f16x2.rn",
                                 VectorType::get(2, b.getF16Type()),
                                 castToBits(b, adaptor.getIn(), 16));
    if (!isa<VectorType>(op.getType()))
      halves = getHalfOfPair(b, halves, 0);
    rewriter.replaceOpWithNewOp<LLVM::FPExtOp>(op, op.getType(), halves);
    return success();
  }
};

struct TruncateToFloat8Lowering : nvvm::Pattern<arith::TruncFOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(arith::TruncFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    StringRef format = getFloat8Name(op.getType());
    if (!chip.hasFloat8Conversion || format.empty() || op.getRoundingmode() ||
        !isScalarOrPair(op.getType()) ||
        !getElementTypeOrSelf(op.getIn()).isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    // The first operand goes to the upper byte.
    Value bytes =
        callIntrinsic(b, "nvvm.ff.to." + format + ".rn", b.getI16Type(),
                      {getHalfOfPair(b, adaptor.getIn(), 1),
                       getHalfOfPair(b, adaptor.getIn(), 0)});
    rewriter.replaceOp(
        op,
        castFromBits(b, bytes, getTypeConverter()->convertType(op.getType())));
    return success();
  }
};
} // namespace

void nvvm::populateArithmeticPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  patterns.add<
      ApproximateLowering<math::ExpOp>, ApproximateLowering<math::Exp2Op>,
      ApproximateLowering<math::SqrtOp>, ApproximateLowering<math::RsqrtOp>,
      DivLowering, ExtendFloat8Lowering, TruncateToFloat8Lowering>(converter,
                                                                   chip);
}
