//===- Builtins.cpp - Calls of OpenCL's builtin functions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using spirv::Signedness;

std::string spirv::mangleBuiltin(StringRef name, TypeRange parameters,
                                 Signedness signedness) {
  std::string symbol = llvm::formatv("_Z{0}{1}", name.size(), name);
  bool isSigned = signedness == Signedness::Signed;
  SmallVector<Type> vectors;
  for (Type type : parameters) {
    // A vector type is spelled once, and then referred to.
    if (const Type *known = llvm::find(vectors, type); known != vectors.end()) {
      size_t position = known - vectors.begin();
      symbol += "S" + (position ? std::to_string(position - 1) : "") + "_";
      continue;
    }
    if (auto vector = dyn_cast<VectorType>(type)) {
      vectors.push_back(vector);
      symbol += llvm::formatv("Dv{0}_", vector.getNumElements());
      type = vector.getElementType();
    }
    if (type.isFloat())
      symbol += type.isF32() ? 'f' : 'd';
    else if (type.isInteger(16))
      symbol += isSigned ? 's' : 't';
    else if (type.isInteger(32))
      symbol += isSigned ? 'i' : 'j';
    else
      symbol += isSigned ? 'l' : 'm';
  }
  return parameters.empty() ? symbol + 'v' : symbol;
}

Value spirv::callBuiltin(ImplicitLocOpBuilder &b, StringRef name,
                         Type resultType, ValueRange args,
                         Signedness signedness) {
  return callExternal(b, mangleBuiltin(name, args.getTypes(), signedness),
                      resultType, args);
}

/// The functions that libdevice and OpenCL call by one name.
static constexpr StringLiteral namesakes =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi "
    "erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot "
    "ldexp lgamma log log10 log1p log2 logb nextafter pow remainder rint round "
    "rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc";

///   float2uint_rd   is   convert_uint_sat_rtn
static std::string getConversion(StringRef function, FunctionType type) {
  auto [types, mode] = function.rsplit('_');
  StringRef target = llvm::StringSwitch<StringRef>(types.split('2').second)
                         .Case("ll", "long")
                         .Case("ull", "ulong")
                         .Case("half", "")
                         .Default(types.split('2').second);
  StringRef rounding = llvm::StringSwitch<StringRef>(mode)
                           .Case("rn", "rte")
                           .Case("rz", "rtz")
                           .Case("rd", "rtn")
                           .Case("ru", "rtp")
                           .Default("");
  if (target.empty() || rounding.empty())
    return "";
  return llvm::formatv("convert_{0}{1}_{2}", target,
                       type.getResult(0).isFloat() ? "" : "_sat", rounding);
}

static StringRef getCounterpart(StringRef function) {
  StringRef pair = getMathPairName(function);
  if (llvm::is_contained(llvm::split(namesakes, ' '), pair))
    return pair;
  return llvm::StringSwitch<StringRef>(pair.empty() ? function : pair)
      .Case("nearbyint", "rint")
      .Case("powi", "pown")
      .Case("scalbn", "ldexp")
      .Case("fast_cosf", "native_cos")
      .Case("fast_exp10f", "native_exp10")
      .Case("fast_expf", "native_exp")
      .Case("fast_fdividef", "native_divide")
      .Case("fast_log10f", "native_log10")
      .Case("fast_log2f", "native_log2")
      .Case("fast_logf", "native_log")
      .Case("fast_powf", "native_powr")
      .Case("fast_sinf", "native_sin")
      .Case("fast_tanf", "native_tan")
      .Case("fast_tanhf", "tanh")
      .Cases({"mulhi", "umulhi", "mul64hi", "umul64hi"}, "mul_hi")
      .Default("");
}

std::string spirv::getMathBuiltin(MLIRContext *context, StringRef function) {
  FunctionType type = getMathFunctionType(context, function);
  std::string name = getCounterpart(function).str();
  if (name.empty())
    name = getConversion(function, type);
  if (name.empty())
    return name;
  return mangleBuiltin(name, type.getInputs(),
                       function.starts_with("u") ? Signedness::Unsigned
                                                 : Signedness::Signed);
}
