//===- FloatFormatTest.cpp - Float encodings against APFloat --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/FloatFormat.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

using namespace kiln::exec;
using llvm::APFloat;
using llvm::APInt;

static constexpr RoundingMode modes[] = {
    RoundingMode::NearestTiesToEven, RoundingMode::NearestTiesToAway,
    RoundingMode::TowardZero, RoundingMode::TowardPositive,
    RoundingMode::TowardNegative};

static std::vector<const llvm::fltSemantics *> getNarrowFormats() {
  return {&APFloat::IEEEhalf(),          &APFloat::BFloat(),
          &APFloat::Float8E4M3FN(),      &APFloat::Float8E5M2(),
          &APFloat::Float8E4M3FNUZ(),    &APFloat::Float8E5M2FNUZ(),
          &APFloat::Float8E4M3B11FNUZ(), &APFloat::Float6E3M2FN(),
          &APFloat::Float4E2M1FN()};
}

static Word getBits(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

static Word convert(double value, const llvm::fltSemantics &semantics,
                    RoundingMode mode) {
  APFloat result(value);
  bool losesInfo = false;
  result.convert(semantics, mode, &losesInfo);
  return getBits(result);
}

TEST(FloatFormat, DecodesEveryNarrowValue) {
  std::vector<const llvm::fltSemantics *> formats = getNarrowFormats();
  formats.push_back(&APFloat::Float8E8M0FNU());
  for (const llvm::fltSemantics *semantics : formats) {
    FloatFormat format(*semantics);
    unsigned width = APFloat::semanticsSizeInBits(*semantics);
    for (Word bits = 0; bits >> width == 0; ++bits) {
      APFloat expected(*semantics, APInt(width, bits));
      double value = format.decode(bits);
      ASSERT_EQ(std::isnan(value), expected.isNaN()) << bits;
      if (!expected.isNaN())
        ASSERT_EQ(std::bit_cast<Word>(value),
                  std::bit_cast<Word>(expected.convertToDouble()));
    }
  }
}

TEST(FloatFormat, RoundsAroundEveryTie) {
  for (const llvm::fltSemantics *semantics : getNarrowFormats()) {
    FloatFormat format(*semantics);
    for (Word bits = 0; bits < getBits(APFloat::getLargest(*semantics));
         ++bits) {
      double exact = format.decode(bits);
      double tie = (exact + format.decode(bits + 1)) / 2;
      for (double value : {exact, -exact, tie, -tie, std::nextafter(tie, 0),
                           std::nextafter(tie, INFINITY)})
        for (RoundingMode mode : modes)
          ASSERT_EQ(format.encode(value, mode),
                    convert(value, *semantics, mode))
              << value << " " << llvm::spell(mode).str();
    }
  }
}

TEST(FloatFormat, OverflowsByTheRoundingMode) {
  for (const auto *semantics :
       {&APFloat::IEEEhalf(), &APFloat::BFloat(), &APFloat::IEEEsingle()})
    for (double value : {65519.9, 65520.0, -65520.0, 3.5e38, -1e300, 1e-300})
      for (RoundingMode mode : modes)
        EXPECT_EQ(FloatFormat(*semantics).encode(value, mode),
                  convert(value, *semantics, mode));
}

TEST(FloatFormat, EightBitsSaturate) {
  FloatFormat e4m3(APFloat::Float8E4M3FN()), e5m2(APFloat::Float8E5M2());
  EXPECT_EQ(e4m3.decode(e4m3.encode(1e9)), 448);
  EXPECT_EQ(e4m3.decode(e4m3.encode(-INFINITY)), -448);
  EXPECT_EQ(e5m2.decode(e5m2.encode(INFINITY)), 57344);
  EXPECT_TRUE(std::isnan(e4m3.decode(e4m3.encode(NAN))));
}

TEST(FloatFormat, RoundsWideIntegersOnce) {
  std::mt19937_64 random(1);
  for (const auto *semantics :
       {&APFloat::BFloat(), &APFloat::IEEEsingle(), &APFloat::IEEEdouble()}) {
    FloatFormat format(*semantics);
    unsigned precision = APFloat::semanticsPrecision(*semantics);
    for (int i = 0; i < 1000; ++i) {
      // One more than a tie, or than an exact value.
      Word magnitude = (random() >> (63 - precision) << (63 - precision)) + 1;
      for (RoundingMode mode : modes) {
        APFloat expected(*semantics);
        expected.convertFromAPInt(APInt(64, magnitude), false, mode);
        ASSERT_EQ(format.encodeInteger(magnitude, false, mode),
                  getBits(expected));
      }
    }
  }
}
