//===- Math.cpp - Math that is not one call of OpenCL ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using namespace mlir;
using namespace kiln;
using LLVM::FCmpPredicate;

static constexpr double infinity = std::numeric_limits<double>::infinity();

namespace {
/// Computes one function of floats from those that OpenCL has.
class Formulas {
public:
  Formulas(ImplicitLocOpBuilder &b, ValueRange args)
      : b(b), args(args), x(args.front()) {}

  /// Without the `contract` flag, the op is never fused with another.
  template <typename OpTy>
  Value roundOnce() {
    return OpTy::create(b, x, args[1]);
  }

  Value isNaN() { return asInt(compare(FCmpPredicate::uno, x, 0)); }
  Value isInfinite() {
    return asInt(compare(FCmpPredicate::oeq, call("fabs", x), infinity));
  }
  Value isFinite() {
    return asInt(compare(FCmpPredicate::olt, call("fabs", x), infinity));
  }
  Value signBit() {
    unsigned width = simt::getBitWidth(x.getType());
    Value bits = castToBits(b, x, width);
    return asInt(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::slt, bits,
                                      createLLVMInt(b, width, 0)));
  }
  /// OpenCL leaves the exponents of zero and NaN to the device.
  Value exponent() {
    Value isKnown = compare(FCmpPredicate::one, x, 0);
    Value known = spirv::callBuiltin(b, "ilogb", b.getI32Type(), x);
    return select(isKnown, known, createLLVMInt(b, 32, INT32_MIN));
  }

  Value norm() {
    Value result = x;
    for (Value arg : args.drop_front())
      result = call("hypot", {result, arg});
    return result;
  }
  Value reciprocalNorm() { return divide(number(1), norm()); }
  Value reciprocalCubeRoot() { return divide(number(1), call("cbrt", x)); }
  Value normalDistribution() {
    return scale(call("erfc", scale(x, -std::numbers::sqrt2 / 2)), 0.5);
  }

  /// Refines Winitzki's estimate by Halley's method.
  Value inverseErf() {
    Value size = call("fabs", x);
    Value rest = subtract(number(1), size);
    Value isSmall = compare(FCmpPredicate::olt, size, 0.5);
    Value y = estimateInverseErf(size);
    for (int step = 0; step < (x.getType().isF32() ? 2 : 3); ++step) {
      Value excess = select(isSmall, subtract(call("erf", y), size),
                            subtract(rest, call("erfc", y)));
      Value inverseSlope =
          scale(call("exp", multiply(y, y)), 0.5 / std::numbers::inv_sqrtpi);
      Value newton = multiply(excess, inverseSlope);
      y = subtract(y, divide(newton, call("fma", {y, newton, number(1)})));
    }
    y = select(compare(FCmpPredicate::oeq, size, 1), number(infinity), y);
    return call("copysign", {y, x});
  }

private:
  /// With u = -log(1 - size^2), that is sqrt(sqrt(t^2 + u/a) - t), where
  /// t = 2/(pi a) - u/2. The difference is written so as not to cancel.
  Value estimateInverseErf(Value size) {
    constexpr double a = 0.147;
    Value logarithm = call("log1p", scale(multiply(size, size), -1));
    Value t = call(
        "fma", {logarithm, number(0.5), number(2 * std::numbers::inv_pi / a)});
    Value ratio = scale(logarithm, -1 / a);
    Value root = call("sqrt", call("fma", {t, t, ratio}));
    return call("sqrt", divide(ratio, LLVM::FAddOp::create(b, root, t)));
  }

  Value call(StringRef name, ValueRange operands) {
    return spirv::callBuiltin(b, name, x.getType(), operands);
  }
  Value number(double value) {
    return LLVM::ConstantOp::create(b, b.getFloatAttr(x.getType(), value));
  }
  Value subtract(Value lhs, Value rhs) {
    return LLVM::FSubOp::create(b, lhs, rhs);
  }
  Value multiply(Value lhs, Value rhs) {
    return LLVM::FMulOp::create(b, lhs, rhs);
  }
  Value divide(Value lhs, Value rhs) {
    return LLVM::FDivOp::create(b, lhs, rhs);
  }
  Value scale(Value lhs, double rhs) { return multiply(lhs, number(rhs)); }
  Value compare(FCmpPredicate predicate, Value lhs, double rhs) {
    return LLVM::FCmpOp::create(b, predicate, lhs, number(rhs));
  }
  Value select(Value condition, Value lhs, Value rhs) {
    return LLVM::SelectOp::create(b, condition, lhs, rhs);
  }
  Value asInt(Value condition) { return castToBits(b, condition, 32); }

  ImplicitLocOpBuilder &b;
  ValueRange args;
  Value x;
};

using Formula = Value (Formulas::*)();
} // namespace

static Formula findFormula(StringRef function) {
  using F = Formulas;
  StringRef pair = getMathPairName(function);
  return llvm::StringSwitch<Formula>(pair.empty() ? function : pair)
      .Cases({"fadd_rn", "dadd_rn"}, &F::roundOnce<LLVM::FAddOp>)
      .Cases({"fsub_rn", "dsub_rn"}, &F::roundOnce<LLVM::FSubOp>)
      .Cases({"fmul_rn", "dmul_rn"}, &F::roundOnce<LLVM::FMulOp>)
      .Cases({"isnanf", "isnand"}, &F::isNaN)
      .Cases({"isinff", "isinfd"}, &F::isInfinite)
      .Cases({"finitef", "isfinited"}, &F::isFinite)
      .Cases({"signbitf", "signbitd"}, &F::signBit)
      .Case("ilogb", &F::exponent)
      .Cases({"norm3d", "norm4d"}, &F::norm)
      .Cases({"rhypot", "rnorm3d", "rnorm4d"}, &F::reciprocalNorm)
      .Case("rcbrt", &F::reciprocalCubeRoot)
      .Case("normcdf", &F::normalDistribution)
      .Case("erfinv", &F::inverseErf)
      .Default(nullptr);
}

bool spirv::hasMathFormula(StringRef function) {
  return findFormula(function) != nullptr;
}

namespace {
struct FormulaLowering : VendorPattern<simt::MathOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MathOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Formula formula = findFormula(op.getFunction());
    if (!formula)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op,
                       std::invoke(formula, Formulas(b, adaptor.getArgs())));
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

static Value approximate(ImplicitLocOpBuilder &b, StringRef function, Value x) {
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
  // SPIR-V's own division is built to round correctly, which is slow.
  populateApproximateMathPatterns(converter, patterns, approximate,
                                  /*allDivisions=*/true);
}
