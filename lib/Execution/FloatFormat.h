//===- FloatFormat.h - Floating-point encodings -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_FLOATFORMAT_H
#define KILN_LIB_EXECUTION_FLOATFORMAT_H

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/FloatingPointMode.h"

#include <bit>
#include <cstdint>

namespace kiln::exec {

/// One element of any type: its bits, extended with zeros.
using Word = uint64_t;

using llvm::RoundingMode;

/// Converts between `double` and a binary format that is no wider. `APFloat`
/// does the same, far more slowly, and cannot saturate.
class FloatFormat {
public:
  explicit FloatFormat(const llvm::fltSemantics &semantics);

  const llvm::fltSemantics &getSemantics() const { return *semantics; }

  /// Exact.
  double decode(Word bits) const {
    if (width == 32)
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return width == 64 ? std::bit_cast<double>(bits) : decodeNarrow(bits);
  }

  /// Rounds to the nearest value, and a tie to the even one.
  Word encode(double value) const {
    if (width == 32)
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    return encode(value, RoundingMode::NearestTiesToEven);
  }

  /// Rounds correctly. Formats of eight bits or fewer saturate, also when
  /// `value` is infinite.
  Word encode(double value, RoundingMode mode) const;

  /// Likewise for an integer, which a `double` may not hold exactly.
  Word encodeInteger(uint64_t magnitude, bool isNegative,
                     RoundingMode mode) const;

private:
  double decodeNarrow(Word bits) const;

  const llvm::fltSemantics *semantics;
  unsigned width;
  int fractionBits;
  int minExponent;
  bool hasInfinity;
  bool hasZero;
  /// Zero in a format without a sign.
  Word signBit;
  Word largest;
  /// What NaN becomes. It takes the place of negative zero in some formats.
  Word nan;
};

/// The bits of the f32 that holds the nearest tf32. A NaN keeps its bits.
Word roundToTF32(Word bits);

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_FLOATFORMAT_H
