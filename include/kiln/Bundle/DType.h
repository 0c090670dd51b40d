//===- DType.h - Element types on the host ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_DTYPE_H
#define KILN_BUNDLE_DTYPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace kiln {

/// The type of a scalar argument or of a buffer's elements. A value of one is
/// carried as its bits, zero-extended to 64.
struct DType {
  /// MLIR's name for the type.
  llvm::StringRef name;
  unsigned bits;
  /// NumPy's code for the type that stores it, such as "f4".
  llvm::StringRef npyCode;
  /// Null for integers.
  const llvm::fltSemantics &(*getSemantics)() = nullptr;

  unsigned getBytes() const { return (bits + 7) / 8; }
  bool isFloat() const { return getSemantics != nullptr; }
  bool isSigned() const { return npyCode.starts_with("i"); }

  /// Whether a buffer of this type may go where IR has `wanted`. IR does not
  /// record signedness, and reaches booleans and 8-bit floats through i8.
  bool standsFor(const DType &wanted) const;

  /// The integer that `value` holds. An i1 is 0 or 1.
  int64_t toInteger(uint64_t value) const;
  /// The number that `value` holds, rounded if it is a large integer.
  double toDouble(uint64_t value) const;
};

/// The type called `name`, or an error that lists the known names. Integers may
/// be spelled `i32`, `si32`, `ui32` or `u32`, and `index` is `i64`.
llvm::Expected<const DType &> lookupDType(llvm::StringRef name);

/// Every type, under its first spelling.
llvm::ArrayRef<DType> getDTypes();

} // namespace kiln

#endif // KILN_BUNDLE_DTYPE_H
