//===- Arithmetic.cpp - NVIDIA's fast arithmetic --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kiln;

static Value approximate(ImplicitLocOpBuilder &b, StringRef name, bool ftz,
                         Value x) {
  if (name == "exp2")
    return callIntrinsic(b, ftz ? "nvvm.ex2.approx.ftz" : "nvvm.ex2.approx",
                         x.getType(), x);
  return callIntrinsic(b, "nvvm." + name + ".approx.ftz.f", x.getType(), x);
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
struct ExtendFloat8Lowering : VendorPattern<arith::ExtFOp> {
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

struct TruncateToFloat8Lowering : VendorPattern<arith::TruncFOp> {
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
    // The first operand goes to the upper byte. The result is widened because
    // ptxas 12 merges two 16-bit results that are packed into one register,
    // and then gives their other users wrong bytes.
    std::string assembly = ("{.reg .b16 t; cvt.rn.satfinite." + format +
                            ".f32 t, $1, $2; cvt.u32.u16 $0, t;}")
                               .str();
    Value word = nvvm::createInlineAsm(b, assembly, "=r,f,f", b.getI32Type(),
                                       {getHalfOfPair(b, adaptor.getIn(), 1),
                                        getHalfOfPair(b, adaptor.getIn(), 0)},
                                       /*hasSideEffects=*/false)
                     .front();
    Value bytes = LLVM::TruncOp::create(b, b.getI16Type(), word);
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
  populateApproximateMathPatterns(converter, patterns, approximate);
  patterns.add<ExtendFloat8Lowering, TruncateToFloat8Lowering>(converter, chip);
}
