//===- Math.cpp - Math by AMD's instructions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace kiln;

static Value approximate(ImplicitLocOpBuilder &b, StringRef function, bool ftz,
                         Value x) {
  // LLVM scales the operand where the result would be subnormal.
  if (!ftz)
    return LLVM::Exp2Op::create(b, x);
  StringRef name = function == "rsqrt" ? "rsq" : function;
  return callIntrinsic(b, "amdgcn." + name, x.getType(), x);
}

static StringRef getFloat8Name(FloatType format) {
  return isa<Float8E4M3FNType, Float8E4M3FNUZType>(format) ? "fp8" : "bf8";
}

static Value decodeFloat8(ImplicitLocOpBuilder &b, FloatType format,
                          Value bits) {
  return callIntrinsic(
      b, "amdgcn.cvt.pk.f32." + getFloat8Name(format),
      VectorType::get(2, b.getF32Type()),
      {castToBits(b, bits, 32), /*upperHalf*/ createLLVMInt(b, 1, 0)});
}

/// The instruction does not saturate, and the median would drop a NaN.
static Value encodeFloat8(ImplicitLocOpBuilder &b, FloatType format,
                          Value first, Value second) {
  float largest =
      APFloat::getLargest(format.getFloatSemantics()).convertToFloat();
  auto saturate = [&](Value x) -> Value {
    Value clamped =
        callIntrinsic(b, "amdgcn.fmed3", x.getType(),
                      {x, createF32(b, -largest), createF32(b, largest)});
    Value isNaN = LLVM::FCmpOp::create(b, LLVM::FCmpPredicate::uno, x, x);
    return LLVM::SelectOp::create(
        b, isNaN, createF32(b, std::numeric_limits<float>::quiet_NaN()),
        clamped);
  };
  Value word = callIntrinsic(
      b, "amdgcn.cvt.pk." + getFloat8Name(format) + ".f32", b.getI32Type(),
      {saturate(first), saturate(second),
       /*kept*/ createLLVMInt(b, 32, 0),
       /*upperHalf*/ createLLVMInt(b, 1, 0)});
  return LLVM::TruncOp::create(b, b.getI16Type(), word);
}

/// What ocml calls the f32 and f64 functions that share `name`.
static StringRef getOCMLPairName(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("cyl_bessel_i0", "i0")
      .Case("cyl_bessel_i1", "i1")
      .Case("norm3d", "len3")
      .Case("norm4d", "len4")
      .Case("normcdf", "ncdf")
      .Case("normcdfinv", "ncdfinv")
      .Case("powi", "pown")
      .Case("rnorm3d", "rlen3")
      .Case("rnorm4d", "rlen4")
      .Cases({"jn", "llrint", "llround", "yn"}, "")
      // ocml's has another result for NaN.
      .Case("ilogb", "")
      .Default(name);
}

static std::string getOCMLName(StringRef function) {
  if (StringRef pair = getMathPairName(function); !pair.empty()) {
    StringRef name = getOCMLPairName(pair);
    return name.empty() ? ""
                        : (name + (pair == function ? "_f64" : "_f32")).str();
  }
  return llvm::StringSwitch<const char *>(function)
      .Case("fast_cosf", "native_cos_f32")
      .Case("fast_exp10f", "native_exp10_f32")
      .Case("fast_expf", "native_exp_f32")
      .Case("fast_log10f", "native_log10_f32")
      .Case("fast_log2f", "native_log2_f32")
      .Case("fast_logf", "native_log_f32")
      .Case("fast_powf", "pow_f32")
      .Case("fast_sinf", "native_sin_f32")
      .Case("fast_tanf", "tan_f32")
      .Case("fast_tanhf", "tanh_f32")
      .Case("finitef", "isfinite_f32")
      .Case("isfinited", "isfinite_f64")
      .Case("isinfd", "isinf_f64")
      .Case("isinff", "isinf_f32")
      .Case("isnand", "isnan_f64")
      .Case("isnanf", "isnan_f32")
      .Case("signbitd", "signbit_f64")
      .Case("signbitf", "signbit_f32")
      .Default("");
}

std::string rocdl::getOCMLSymbol(StringRef function) {
  std::string name = getOCMLName(function);
  return name.empty() ? name : ocmlPrefix.str() + name;
}

bool rocdl::hasMathFunction(StringRef name) {
  return !getOCMLSymbol(name).empty() || canComposeMathFunction(name);
}

void rocdl::populateMathPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns,
                                 const Chip &chip) {
  populateApproximateMathPatterns(converter, patterns, approximate);
  populateFloat8ConversionPatterns(converter, patterns, chip,
                                   {decodeFloat8, encodeFloat8});
}
