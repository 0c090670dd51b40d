//===- MathFunctions.cpp - The math library's functions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;

namespace {
/// Functions of one signature: the result, a colon, and the operands, where `h`
/// is i16, `i` i32, `l` i64, `f` f32 and `d` f64.
///
/// A signature with `x` stands for two functions: one on f64, and one on f32
/// whose name has an `f` appended. A name that ends in `_` takes a rounding
/// mode: `rn`, `rz`, `rd` or `ru`.
struct Family {
  StringLiteral signature;
  StringLiteral names;
};
} // namespace

static constexpr Family families[] = {
    {"x:x", "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi "
            "cyl_bessel_i0 cyl_bessel_i1 erf erfc erfcinv erfcx erfinv exp "
            "exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 "
            "logb nearbyint normcdf normcdfinv rcbrt rint round rsqrt sin sinh "
            "sinpi sqrt tan tanh tgamma trunc y0 y1"},
    {"x:xx", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder "
             "rhypot"},
    {"x:xxx", "fma norm3d rnorm3d"},
    {"x:xxxx", "norm4d rnorm4d"},
    {"x:xi", "ldexp powi scalbn"},
    {"x:ix", "jn yn"},
    {"i:x", "ilogb"},
    {"l:x", "llrint llround"},

    {"f:f", "fast_cosf fast_exp10f fast_expf fast_log10f fast_log2f fast_logf "
            "fast_sinf fast_tanf fast_tanhf frcp_ frsqrt_rn fsqrt_ saturatef"},
    {"f:ff", "fadd_ fast_fdividef fast_powf fdiv_ fmul_ fsub_"},
    {"f:fff", "fmaf_ fmaf_ieee_"},
    {"d:d", "drcp_ dsqrt_ rcp64h"},
    {"d:dd", "dadd_ ddiv_ dmul_ dsub_"},
    {"d:ddd", "fma_"},

    {"i:i", "abs brev clz ffs popc"},
    {"i:ii", "hadd max min mul24 mulhi rhadd uhadd umax umin umul24 umulhi "
             "urhadd"},
    {"i:iii", "byte_perm sad usad"},
    {"i:l", "clzll ffsll popcll"},
    {"l:l", "brevll llabs"},
    {"l:ll", "llmax llmin mul64hi ullmax ullmin umul64hi"},

    {"i:f", "finitef float2int_ float2uint_ float_as_int float_as_uint isinff "
            "isnanf signbitf"},
    {"i:d", "double2hiint double2int_ double2loint double2uint_ isfinited "
            "isinfd isnand signbitd"},
    {"l:f", "float2ll_ float2ull_"},
    {"l:d", "double2ll_ double2ull_ double_as_longlong"},
    {"h:f", "float2half_rn"},
    {"f:h", "half2float"},
    {"f:i", "int2float_ int_as_float uint2float_ uint_as_float"},
    {"f:l", "ll2float_ ull2float_"},
    {"f:d", "double2float_"},
    {"d:i", "int2double_rn uint2double_rn"},
    {"d:ii", "hiloint2double"},
    {"d:l", "ll2double_ longlong_as_double ull2double_"},
};

static constexpr MathOpFunction opFunctions[] = {
    {"arith.remf", "fmod"},  {"math.acos", "acos"},   {"math.acosh", "acosh"},
    {"math.asin", "asin"},   {"math.asinh", "asinh"}, {"math.atan", "atan"},
    {"math.atan2", "atan2"}, {"math.atanh", "atanh"}, {"math.cbrt", "cbrt"},
    {"math.cos", "cos"},     {"math.cosh", "cosh"},   {"math.erf", "erf"},
    {"math.erfc", "erfc"},   {"math.exp", "exp"},     {"math.exp2", "exp2"},
    {"math.expm1", "expm1"}, {"math.fpowi", "powi"},  {"math.log", "log"},
    {"math.log10", "log10"}, {"math.log1p", "log1p"}, {"math.log2", "log2"},
    {"math.powf", "pow"},    {"math.round", "round"}, {"math.rsqrt", "rsqrt"},
    {"math.sin", "sin"},     {"math.sinh", "sinh"},   {"math.tan", "tan"},
    {"math.tanh", "tanh"},
};

static FunctionType parseSignature(Builder b, StringRef signature, Type x) {
  auto parseType = [&](char letter) -> Type {
    switch (letter) {
    case 'h':
      return b.getI16Type();
    case 'i':
      return b.getI32Type();
    case 'l':
      return b.getI64Type();
    case 'f':
      return b.getF32Type();
    case 'd':
      return b.getF64Type();
    default:
      return x;
    }
  };
  return b.getFunctionType(
      llvm::map_to_vector(signature.drop_front(2), parseType),
      parseType(signature.front()));
}

FunctionType kiln::getMathFunctionType(MLIRContext *context, StringRef name) {
  Builder b(context);
  for (const Family &family : families) {
    for (StringRef stem : llvm::split(family.names, ' ')) {
      StringRef suffix = name;
      if (!suffix.consume_front(stem))
        continue;
      if (stem.ends_with("_")
              ? llvm::is_contained({"rn", "rz", "rd", "ru"}, suffix)
              : suffix.empty())
        return parseSignature(b, family.signature, b.getF64Type());
      if (suffix == "f" && family.signature.contains('x'))
        return parseSignature(b, family.signature, b.getF32Type());
    }
  }
  return nullptr;
}

StringRef kiln::getMathPairName(StringRef name) {
  for (const Family &family : families)
    if (family.signature.contains('x'))
      for (StringRef stem : llvm::split(family.names, ' '))
        if (name == stem || (name.ends_with("f") && name.drop_back() == stem))
          return stem;
  return "";
}

ArrayRef<MathOpFunction> kiln::getMathOpFunctions() { return opFunctions; }
