//===- FloatFormat.cpp - Floating-point encodings -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FloatFormat.h"

#include <algorithm>
#include <cmath>
#include <limits>

using namespace kiln::exec;
using llvm::APFloat;

static constexpr int doubleFractionBits = 52;
static constexpr int doubleBias = 1023;

static Word getBits(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

/// `exponent` is that of a normal double.
static double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<Word>(exponent + doubleBias)
                               << doubleFractionBits);
}

/// Whether `mode` takes every inexact value of this sign toward zero.
static bool truncates(RoundingMode mode, bool isNegative) {
  return mode == RoundingMode::TowardZero ||
         mode == (isNegative ? RoundingMode::TowardPositive
                             : RoundingMode::TowardNegative);
}

static Word roundMagnitude(double magnitude, bool isNegative,
                           RoundingMode mode) {
  auto whole = static_cast<Word>(static_cast<int64_t>(magnitude));
  double rest = magnitude - static_cast<double>(whole);
  if (mode == RoundingMode::NearestTiesToEven)
    return whole + (rest > 0.5 || (rest == 0.5 && whole % 2));
  if (mode == RoundingMode::NearestTiesToAway)
    return whole + (rest >= 0.5);
  return whole + (rest > 0 && !truncates(mode, isNegative));
}

FloatFormat::FloatFormat(const llvm::fltSemantics &semantics)
    : semantics(&semantics), width(APFloat::semanticsSizeInBits(semantics)),
      fractionBits(static_cast<int>(APFloat::semanticsPrecision(semantics)) -
                   1),
      minExponent(APFloat::semanticsMinExponent(semantics)),
      hasInfinity(APFloat::semanticsHasInf(semantics)),
      hasZero(APFloat::semanticsHasZero(semantics)),
      signBit(APFloat::semanticsHasSignedRepr(semantics)
                  ? Word(1) << (width - 1)
                  : 0),
      largest(getBits(APFloat::getLargest(semantics))),
      nan(APFloat::semanticsHasNaN(semantics)
              ? getBits(APFloat::getQNaN(semantics))
              : largest) {}

double FloatFormat::decodeNarrow(Word bits) const {
  Word magnitude = bits & ~signBit;
  double value = 0;
  if (hasInfinity && magnitude == largest + 1)
    value = std::numeric_limits<double>::infinity();
  else if (magnitude > largest || (bits == signBit && nan == signBit))
    value = std::numeric_limits<double>::quiet_NaN();
  else
    // Read as a double, the fields are right but for the exponent's bias.
    value = std::bit_cast<double>((magnitude + !hasZero)
                                  << (doubleFractionBits - fractionBits)) *
            powerOfTwo(doubleBias - 1 + minExponent);
  return bits & signBit ? -value : value;
}

Word FloatFormat::encode(double value, RoundingMode mode) const {
  if (width == 64)
    return std::bit_cast<Word>(value);
  bool isNegative = std::signbit(value);
  Word sign = isNegative ? signBit : 0;
  if (std::isnan(value))
    return sign | nan;

  bool saturates = width <= 8;
  if (std::isinf(value))
    return sign | (largest + !saturates);

  double magnitude = std::fabs(value);
  int exponent =
      std::max(minExponent, static_cast<int>(std::bit_cast<Word>(magnitude) >>
                                             doubleFractionBits) -
                                doubleBias);
  // Past this bound every narrow format overflows.
  exponent = std::min(exponent, doubleBias / 2);
  double significand =
      std::min(magnitude * powerOfTwo(fractionBits - exponent), 0x1p62);
  // The leading one, and any carry from rounding, add to the exponent's field.
  Word bits = (static_cast<Word>(exponent - minExponent) << fractionBits) +
              roundMagnitude(significand, isNegative, mode);
  if (!hasZero && bits)
    --bits;
  if (bits > largest)
    bits = largest + !(saturates || truncates(mode, isNegative));
  return bits == 0 && nan == signBit ? 0 : sign | bits;
}

Word FloatFormat::encodeInteger(uint64_t magnitude, bool isNegative,
                                RoundingMode mode) const {
  constexpr unsigned precision = doubleFractionBits + 1;
  if (magnitude >> precision) {
    if (width == 64) {
      llvm::APInt integer(65, magnitude);
      APFloat result(*semantics);
      result.convertFromAPInt(isNegative ? -integer : integer,
                              /*IsSigned=*/true, mode);
      return getBits(result);
    }
    // Fold the bits that a double drops into one, so as to round only once.
    constexpr Word sticky = Word(1) << (64 - precision);
    if (magnitude % sticky)
      magnitude = (magnitude - magnitude % sticky) | sticky;
  }
  auto value = static_cast<double>(magnitude);
  return encode(isNegative ? -value : value, mode);
}

Word kiln::exec::roundToTF32(Word bits) {
  static const FloatFormat f32(llvm::APFloat::IEEEsingle()),
      tf32(llvm::APFloat::FloatTF32());
  double value = f32.decode(bits);
  return std::isnan(value) ? bits : f32.encode(tf32.decode(tf32.encode(value)));
}
