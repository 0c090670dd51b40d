//===- Arithmetic.cpp - NVIDIA's fast arithmetic --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"

using namespace mlir;
using namespace kiln;

static Value approximate(ImplicitLocOpBuilder &b, StringRef name, bool ftz,
                         Value x) {
  if (name == "exp2")
    return callIntrinsic(b, ftz ? "nvvm.ex2.approx.ftz" : "nvvm.ex2.approx",
                         x.getType(), x);
  return callIntrinsic(b, "nvvm." + name + ".approx.ftz.f", x.getType(), x);
}

static StringRef getPairName(FloatType format) {
  return isa<Float8E4M3FNType>(format) ? "e4m3x2" : "e5m2x2";
}

static Value decodeFloat8(ImplicitLocOpBuilder &b, FloatType format,
                          Value bits) {
  return callIntrinsic(b, "nvvm." + getPairName(format) + ".to.f16x2.rn",
                       VectorType::get(2, b.getF16Type()), bits);
}

static Value encodeFloat8(ImplicitLocOpBuilder &b, FloatType format,
                          Value first, Value second) {
  // The first operand goes to the upper byte. The result is widened because
  // ptxas 12 merges two 16-bit results that are packed into one register, and
  // then gives their other users wrong bytes.
  std::string assembly =
      ("{.reg .b16 t; cvt.rn.satfinite." + getPairName(format) +
       ".f32 t, $1, $2; cvt.u32.u16 $0, t;}")
          .str();
  Value word = nvvm::createInlineAsm(b, assembly, "=r,f,f", b.getI32Type(),
                                     {second, first}, /*hasSideEffects=*/false)
                   .front();
  return LLVM::TruncOp::create(b, b.getI16Type(), word);
}

void nvvm::populateArithmeticPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  populateApproximateMathPatterns(converter, patterns, approximate);
  populateFloat8ConversionPatterns(converter, patterns, chip,
                                   {decodeFloat8, encodeFloat8});
}
