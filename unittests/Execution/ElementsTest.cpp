//===- ElementsTest.cpp - Arithmetic at its edges, and libdevice ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Elements.h"

#include "mlir/IR/Builders.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace mlir;
using namespace kiln::exec;

namespace {
class Elements : public testing::Test {
protected:
  /// Applies `function` to one element. The numbers are converted to and from
  /// the types of `signature`.
  static double evaluate(const ElementFunction &function,
                         const ElementSignature &signature,
                         ArrayRef<double> arguments) {
    EXPECT_TRUE(function);
    std::array<Word, 4> words{};
    for (auto [word, type, value] :
         llvm::zip(words, signature.operands, arguments))
      word = type.isFloat() ? type.write(value)
                            : type.write(static_cast<int64_t>(value));
    const Word *operands[] = {&words[0], &words[1], &words[2], &words[3]};
    Word result = 0;
    if (function)
      function(&result, operands, 1);
    const ElementType &type = signature.result;
    return type.isFloat() ? type.read<double>(result)
                          : static_cast<double>(type.read<int64_t>(result));
  }

  static double arith(StringRef name, Type type, double a, double b) {
    ElementSignature signature({type, type}, type);
    return evaluate(getArithmetic(name, signature), signature, {a, b});
  }

  static double call(StringRef name, Type from, Type to,
                     ArrayRef<double> arguments) {
    ElementSignature signature(SmallVector<Type>(arguments.size(), from), to);
    return evaluate(getLibdeviceFunction(name, signature), signature,
                    arguments);
  }

  double call(StringRef name, double x) const {
    return call(name, f64, f64, x);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Builder b{&context};
  Type i8 = b.getI8Type(), i32 = b.getI32Type(), i64 = b.getI64Type();
  Type f16 = b.getF16Type(), f32 = b.getF32Type(), f64 = b.getF64Type();
};
} // namespace

TEST_F(Elements, IntegersWrapAndNeverTrap) {
  EXPECT_EQ(arith("addi", i8, 127, 1), -128);
  EXPECT_EQ(arith("divsi", i64, -0x1p63, -1), -0x1p63);
  EXPECT_EQ(arith("remsi", i64, -0x1p63, -1), 0);
  EXPECT_EQ(arith("divui", i32, 7, 0), -1);
  EXPECT_EQ(arith("floordivsi", i32, -7, 2), -4);
  EXPECT_EQ(arith("ceildivsi", i32, -7, -2), 4);
  EXPECT_EQ(arith("shli", i32, 1, 64), 0);
  EXPECT_EQ(arith("shrsi", i8, -5, 100), -1);
}

TEST_F(Elements, ExtremesTreatNanAndZeros) {
  EXPECT_TRUE(std::isnan(arith("maximumf", f32, 1, NAN)));
  EXPECT_EQ(arith("maxnumf", f32, 1, NAN), 1);
  EXPECT_TRUE(std::signbit(arith("minnumf", f32, 0.0, -0.0)));
  EXPECT_FALSE(std::signbit(arith("maximumf", f32, -0.0, 0.0)));
}

TEST_F(Elements, FloatsSaturateToIntegers) {
  EXPECT_EQ(call("float2int_rz", f32, i32, 1e20), INT32_MAX);
  EXPECT_EQ(call("double2ll_rz", f64, i64, -1e300), -0x1p63);
  EXPECT_EQ(call("float2uint_rd", f32, i32, -3), 0);
  EXPECT_EQ(call("float2int_rn", f32, i32, NAN), 0);
  EXPECT_EQ(call("float2int_rn", f32, i32, 2.5), 2);
  EXPECT_EQ(call("llroundf", f32, i64, 2.5), 3);
}

TEST_F(Elements, RoundingModesBracketTheResult) {
  EXPECT_EQ(call("fadd_ru", f32, f32, {1, 1e-30}), 1 + 0x1p-23);
  EXPECT_EQ(call("dsub_rz", f64, f64, {1, 1e-300}), 1 - 0x1p-53);
  EXPECT_EQ(call("fmaf_rd", f32, f32, {1, 1, -1e-30}), 1 - 0x1p-24);
  EXPECT_EQ(call("int2float_ru", i32, f32, 0x1p24 + 1), 0x1p24 + 2);
  EXPECT_EQ(call("dsqrt_ru", 2), std::nextafter(call("dsqrt_rd", 2), 2));
  EXPECT_EQ(call("dsqrt_ru", 4), 2);
  // Rounding the product first would give zero.
  EXPECT_EQ(call("fma", f16, f16, {1 + 0x1p-10, 1 - 0x1p-10, -1}), -0x1p-20);
}

TEST_F(Elements, InversesInvert) {
  for (double x : {-2.5, -0.3, 1e-9, 0.7, 2.0})
    EXPECT_NEAR(call("erfinv", std::erf(x)), x, 1e-13 * std::fabs(x));
  for (double x : {0.1, 1.0, 5.0, 26.0})
    EXPECT_NEAR(call("erfcinv", std::erfc(x)), x, 1e-14 * x);
  EXPECT_NEAR(call("normcdfinv", call("normcdf", -3)), -3, 1e-14);
  EXPECT_EQ(call("erfinv", -1), -INFINITY);
  EXPECT_TRUE(std::isnan(call("erfinv", 1.5)));
}

TEST_F(Elements, SpecialFunctionsMatchOtherForms) {
  for (double x : {0.5, 3.0, 40.0}) {
    EXPECT_NEAR(call("cyl_bessel_i0", -x) / std::cyl_bessel_i(0, x), 1, 1e-13);
    EXPECT_NEAR(call("cyl_bessel_i1", -x) / std::cyl_bessel_i(1, x), -1, 1e-13);
  }
  EXPECT_EQ(call("cyl_bessel_i0", 1e300), INFINITY);
  EXPECT_NEAR(call("erfcx", 26) / (std::exp(676) * std::erfc(26)), 1, 1e-14);
  EXPECT_EQ(call("sinpi", 1e6), 0);
  EXPECT_EQ(call("cospi", 1.5), 0);
  EXPECT_DOUBLE_EQ(call("sinpi", 5.0 / 4), -std::sqrt(0.5));
}

TEST_F(Elements, IntegerFunctionsKnowTheirWidths) {
  EXPECT_EQ(call("clz", i32, i32, 1), 31);
  EXPECT_EQ(call("clzll", i64, i32, 0.0), 64);
  EXPECT_EQ(call("brev", i32, i32, 1), INT32_MIN);
  EXPECT_EQ(call("mulhi", i32, i32, {-1, 2}), -1);
  EXPECT_EQ(call("umulhi", i32, i32, {-1, 2}), 1);
  EXPECT_EQ(call("mul24", i32, i32, {0xffffff, 2}), -2);
  EXPECT_EQ(call("urhadd", i32, i32, {-1, -2}), -1);
  EXPECT_EQ(call("byte_perm", i32, i32, {0x03020100, 0x07060504, 0x0417}),
            0x040107);
}

TEST_F(Elements, NamesAndTypesMustFit) {
  EXPECT_EQ(call("fast_fdividef", f32, f32, {1, 4}), 0.25);
  EXPECT_EQ(call("isinff", f32, i32, -INFINITY), 1);
  EXPECT_FALSE(getLibdeviceFunction("tanhh", ElementSignature(f32, f32)));
  EXPECT_FALSE(getLibdeviceFunction("tanhf", ElementSignature(i32, f32)));
  EXPECT_FALSE(getLibdeviceFunction("powf", ElementSignature(f32, f32)));
}
