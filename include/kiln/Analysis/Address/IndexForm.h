//===- IndexForm.h - A tile as a function of its index ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The element of a tile at index i is described as
//
//   base + (the sum of steps[b] over the set bits b of i) + remainder(i)
//
// where the base and the steps are polynomials in run-time scalars. All that is
// known of the remainder is a power of two that divides it and the index bits
// that it may depend on. That is enough to keep facts across divisions and
// wrap-around: with x = 64n + i, x % 64 is x plus a multiple of 64 that does
// not depend on the low six bits. Any tile at all fits, as nothing but a
// remainder.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_INDEXFORM_H
#define KILN_ANALYSIS_ADDRESS_INDEXFORM_H

#include "kiln/Analysis/Address/Polynomial.h"
#include "kiln/Layout/IndexBits.h"

#include "llvm/IR/ConstantRange.h"

namespace kiln {

struct IndexForm {
  /// A tile whose elements are all `value`.
  static IndexForm uniform(Polynomial value, llvm::ConstantRange range);
  /// A tile of multiples of 2^alignment that may depend on the bits `varying`.
  static IndexForm opaque(IndexBits varying, llvm::ConstantRange range,
                          unsigned alignment = 0);

  /// The elements' bounds, in their own width.
  llvm::ConstantRange range;
  /// Pointers count in bytes.
  Polynomial base = 0;
  /// By bit position. Those left out are zero.
  llvm::SmallVector<Polynomial, 0> steps = {};

  /// The remainder is a multiple of 2^remainderAlignment.
  unsigned remainderAlignment = fullyAligned;
  /// The remainder may depend on these bits in any way.
  IndexBits irregular = 0;
  /// Along these bits the remainder changes only where the value wraps around,
  /// and always the same way. If it is equal at the two ends of a run, it is
  /// constant in between.
  IndexBits seams = 0;

  /// Whether the form gives the signed value. If not, the arithmetic may have
  /// overflowed, and the form holds modulo 2^width.
  bool exact = true;

  /// The argument or allocation that a pointer is derived from, if known.
  mlir::Value root = nullptr;

  unsigned getWidth() const { return range.getBitWidth(); }
  Polynomial getStep(IndexBits bit) const;
  void setStep(IndexBits bit, Polynomial step);

  /// The bits that the elements may depend on.
  IndexBits getVaryingBits() const;
  /// The elements' value, if it is a known constant.
  std::optional<int64_t> getConstant() const;

  /// A power of two, as its exponent, that divides every element whose index
  /// has none of the bits `cleared`.
  unsigned getAlignment(IndexBits cleared = 0) const;

  /// The bits that floor(element / 2^shift) may depend on.
  IndexBits getQuotientBits(unsigned shift) const;

  /// The same elements after each index bit has moved to `move(bit)`.
  IndexForm moveBits(llvm::function_ref<IndexBits(IndexBits)> move) const;

  /// An exact form of the elements, read as signed or as unsigned.
  IndexForm unwrap(bool isSigned) const;

  /// Subtracts a multiple of 2^alignment that rises with the elements and may
  /// depend on the bits `varying`: the step from x to x % m.
  void subtractMultiple(unsigned alignment, IndexBits varying);
};

/// Whether two tiles of pointers may come from one argument or allocation.
inline bool mayShareRoot(const IndexForm &a, const IndexForm &b) {
  return !a.root || !b.root || a.root == b.root;
}

IndexForm add(const IndexForm &lhs, const IndexForm &rhs);
IndexForm subtract(const IndexForm &lhs, const IndexForm &rhs);
IndexForm multiply(const IndexForm &lhs, const IndexForm &rhs);
/// Sign- or zero-extends, or truncates, to `width` bits.
IndexForm resize(const IndexForm &form, unsigned width, bool isSigned);
/// `pointer` moved on by `count` elements of `elementBytes`.
IndexForm advance(const IndexForm &pointer, const IndexForm &count,
                  unsigned elementBytes);
/// A form that covers both tiles.
IndexForm join(const IndexForm &lhs, const IndexForm &rhs);

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_INDEXFORM_H
