//===- Swizzle.h - Shared layouts for matrices ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAYOUT_SWIZZLE_H
#define KILN_LAYOUT_SWIZZLE_H

#include "kiln/Layout/Layout.h"

namespace kiln {

/// A swizzle moves chunks of this many bytes.
inline constexpr unsigned swizzleChunkBytes = 16;
/// It moves them within lines of this many, which fill all banks once.
inline constexpr unsigned swizzleLineBytes = 128;
/// Its pattern repeats after at most this many.
inline constexpr unsigned swizzlePeriodBytes = 1024;
/// That is so many rows, whatever their width.
inline constexpr unsigned swizzleRows = swizzlePeriodBytes / swizzleLineBytes;

/// The alignment that a swizzled tile of so many `bytes` needs.
inline int64_t getSwizzleAlignment(int64_t bytes) {
  return std::clamp<int64_t>(bytes, swizzleChunkBytes, swizzlePeriodBytes);
}

/// Lays out a stack of matrices so that a chunk from each of eight consecutive
/// rows, like eight chunks of one row, meets no bank twice.
///
/// `inner` is the field of the index that runs along a row, and `outer` the one
/// that counts rows. Rows are cut into panels of at most a line, stored
/// one after the other. Then each chunk's number within its panel's row is
/// XORed with the number of its line.
Layout makeSwizzled(IndexBits tileBits, IndexBits inner, IndexBits outer,
                    unsigned elementBytes);

/// The index bits of a shared tile, from the nearest in memory to the furthest.
/// They would be its offsets if it had no swizzle.
Layout::Bases unswizzle(const Layout &layout);

/// The index bits that its swizzle changes.
IndexBits getSwizzledBits(const Layout &layout);

/// The axes of a swizzled tile, and the width of its panels.
struct Swizzle {
  unsigned inner, outer;
  unsigned bytes;
};

/// How makeSwizzled gives `layout` for a tile of `shape`, if it does, and with
/// panels of two chunks or more. TMA and wgmma take only such layouts.
std::optional<Swizzle> matchSwizzled(const Layout &layout,
                                     llvm::ArrayRef<int64_t> shape,
                                     unsigned elementBytes);

} // namespace kiln

#endif // KILN_LAYOUT_SWIZZLE_H
