//===- Approximations.cpp - f32 math by special instructions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <numbers>

using namespace mlir;
using namespace kiln;

namespace {
/// Outranks the vendor's patterns, which then see the other divisions.
template <typename OpTy>
struct ApproximatePattern : ConvertOpToLLVMPattern<OpTy> {
  ApproximatePattern(const LLVMTypeConverter &converter,
                     Approximator approximate)
      : ConvertOpToLLVMPattern<OpTy>(converter, vendorPatternBenefit + 1),
        approximate(approximate) {}

  Approximator approximate;
};

template <typename OpTy>
struct UnaryLowering : ApproximatePattern<OpTy> {
  UnaryLowering(const LLVMTypeConverter &converter, Approximator approximate,
                StringRef function)
      : ApproximatePattern<OpTy>(converter, approximate), function(function) {}

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value x = adaptor.getOperand();
    if (std::is_same_v<OpTy, math::ExpOp>)
      x = LLVM::FMulOp::create(b, x,
                               createF32(b, std::numbers::log2e_v<float>));
    rewriter.replaceOp(op, this->approximate(b, function, x));
    return success();
  }

  StringRef function;
};

/// Multiplies by a reciprocal, after scaling both operands if that reciprocal
/// would not be a normal number. Among divisions by one value, LLVM can then
/// share all but two multiplications:
///   x / y   becomes   (x * s) * rcp(y * s)
struct SharedDivisorLowering : ApproximatePattern<arith::DivFOp> {
  SharedDivisorLowering(const LLVMTypeConverter &converter,
                        Approximator approximate, bool allDivisions)
      : ApproximatePattern(converter, approximate), allDivisions(allDivisions) {
  }

  LogicalResult
  matchAndRewrite(arith::DivFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32() || (!allDivisions && !sharesDivisor(op)))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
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
  /// A constant divisor is left to the code generator.
  static bool sharesDivisor(arith::DivFOp op) {
    return !matchPattern(op.getRhs(), m_Constant()) &&
           llvm::any_of(op.getRhs().getUsers(), [&](Operation *user) {
             auto other = dyn_cast<arith::DivFOp>(user);
             return other && other != op && other.getRhs() == op.getRhs();
           });
  }

  bool allDivisions;
};
} // namespace

void kiln::populateApproximateMathPatterns(const LLVMTypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           Approximator approximate,
                                           bool allDivisions) {
  patterns.add<UnaryLowering<math::ExpOp>, UnaryLowering<math::Exp2Op>>(
      converter, approximate, "exp2");
  patterns.add<UnaryLowering<math::SqrtOp>>(converter, approximate, "sqrt");
  patterns.add<UnaryLowering<math::RsqrtOp>>(converter, approximate, "rsqrt");
  patterns.add<SharedDivisorLowering>(converter, approximate, allDivisions);
}
