//===- Math.cpp - Math that is not one call of OpenCL ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "Real.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace kiln;
using LLVM::FCmpPredicate;
using spirv::infinity;
using spirv::Real;

namespace {
/// Computes one function of floats from those that OpenCL has.
class Formulas {
public:
  Formulas(ImplicitLocOpBuilder &b, ValueRange args)
      : b(b), args(args), x(b, args.front()) {}

  Value isNaN() { return asInt(x.compare(FCmpPredicate::uno, 0)); }
  Value isInfinite() { return asInt(x.call("fabs").equals(infinity)); }
  Value isFinite() { return asInt(x.call("fabs").isBelow(infinity)); }
  Value signBit() {
    unsigned width = simt::getBitWidth(args[0].getType());
    Value bits = castToBits(b, args[0], width);
    return asInt(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::slt, bits,
                                      createLLVMInt(b, width, 0)));
  }

  /// OpenCL leaves the exponents of zero and NaN to the device.
  Value exponent() {
    Value isKnown = x.compare(FCmpPredicate::one, 0);
    Value known = spirv::callBuiltin(b, "ilogb", b.getI32Type(), args[0]);
    return LLVM::SelectOp::create(b, isKnown, known,
                                  createLLVMInt(b, 32, INT32_MIN));
  }

  Value norm() {
    Real result = x;
    for (Value arg : args.drop_front())
      result = result.call("hypot", Real(b, arg));
    return result.getValue();
  }
  Value reciprocalNorm() { return Real(b, norm()).inverse().getValue(); }
  Value reciprocalCubeRoot() { return x.call("cbrt").inverse().getValue(); }

private:
  Value asInt(Value condition) { return castToBits(b, condition, 32); }

  ImplicitLocOpBuilder &b;
  ValueRange args;
  Real x;
};

using Formula = Value (Formulas::*)();
} // namespace

static Formula findFormula(StringRef function) {
  using F = Formulas;
  StringRef pair = getMathPairName(function);
  return llvm::StringSwitch<Formula>(pair.empty() ? function : pair)
      .Cases({"isnanf", "isnand"}, &F::isNaN)
      .Cases({"isinff", "isinfd"}, &F::isInfinite)
      .Cases({"finitef", "isfinited"}, &F::isFinite)
      .Cases({"signbitf", "signbitd"}, &F::signBit)
      .Case("ilogb", &F::exponent)
      .Cases({"norm3d", "norm4d"}, &F::norm)
      .Cases({"rhypot", "rnorm3d", "rnorm4d"}, &F::reciprocalNorm)
      .Case("rcbrt", &F::reciprocalCubeRoot)
      .Default(nullptr);
}

bool spirv::hasMathFormula(StringRef function) {
  return findFormula(function) ||
         findSpecialFunction(getMathPairName(function));
}

namespace {
struct FormulaLowering : VendorPattern<simt::MathOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MathOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    ValueRange args = adaptor.getArgs();
    if (Formula formula = findFormula(op.getFunction()))
      rewriter.replaceOp(op, std::invoke(formula, Formulas(b, args)));
    else if (auto *special =
                 spirv::findSpecialFunction(getMathPairName(op.getFunction())))
      rewriter.replaceOp(op, special(Real(b, args.front())).getValue());
    else
      return failure();
    return success();
  }
};

/// Upstream multiplies at twice the width, and SPIR-V has no i128.
template <typename OpTy, spirv::Signedness Sign>
struct WideProductLowering : VendorPattern<OpTy> {
  using VendorPattern<OpTy>::VendorPattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = adaptor.getLhs().getType();
    if (!type.isInteger(32) && !type.isInteger(64))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value low = LLVM::MulOp::create(b, adaptor.getLhs(), adaptor.getRhs());
    rewriter.replaceOp(op,
                       {low, spirv::callBuiltin(b, "mul_hi", type,
                                                adaptor.getOperands(), Sign)});
    return success();
  }
};
} // namespace

static Value approximate(ImplicitLocOpBuilder &b, StringRef function, bool ftz,
                         Value x) {
  if (!ftz) {
    // A subnormal result is the square of a normal one.
    Real exponent(b, x);
    Value isTiny = exponent.isBelow(-126);
    Value reduced = (exponent * 0.5).where(isTiny, exponent).getValue();
    Real root(b, approximate(b, function, /*ftz=*/true, reduced));
    return (root * root).where(isTiny, root).getValue();
  }
  StringRef name = function == "rcp" ? "recip" : function;
  return spirv::callBuiltin(b, ("native_" + name).str(), x.getType(), x);
}

void spirv::populateMathPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns,
                                 const Chip &chip) {
  patterns
      .add<FormulaLowering,
           WideProductLowering<arith::MulSIExtendedOp, Signedness::Signed>,
           WideProductLowering<arith::MulUIExtendedOp, Signedness::Unsigned>>(
          converter, chip);
  populateApproximateMathPatterns(converter, patterns, approximate);
}
