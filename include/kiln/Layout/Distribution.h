//===- Distribution.h - Layouts in registers --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Ways to build a distributed layout, and to carry one across a change of
// shape.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAYOUT_DISTRIBUTION_H
#define KILN_LAYOUT_DISTRIBUTION_H

#include "kiln/Layout/Layout.h"

namespace kiln {

/// The threads that share a tile. Both counts are powers of two.
struct Partition {
  unsigned lanes;
  unsigned subgroups;

  unsigned threads() const { return lanes * subgroups; }
};

/// Deals out the bits in `order`: up to `vectorBits` to each thread's
/// registers, the next to lanes, then to subgroups, and the rest to registers
/// again. With `order` running from the nearest neighbours in memory to the
/// farthest, this coalesces an access. A tile too small for the partition gives
/// up vector bits before it leaves threads with copies.
Layout makeBlocked(llvm::ArrayRef<IndexBits> order, unsigned vectorBits,
                   Partition partition);

/// Gives each thread a square block of the outer product of a column and a row,
/// which needs the fewest of their elements.
Layout makeSquareBlocked(IndexBits tileBits, IndexBits rows, IndexBits columns,
                         Partition partition);

/// The layout of the tile without the index bits `removed`. Threads that
/// differed only in those bits hold copies.
Layout removeBits(const Layout &layout, IndexBits removed);

/// A layout that `removeBits(_, inserted)` turns into `layout`. The new bits go
/// first to threads that held copies, then to registers.
Layout insertBits(const Layout &layout, IndexBits inserted);

/// Like insertBits, but subgroups that held copies still do.
Layout insertBitsWithinSubgroup(const Layout &layout, IndexBits inserted);

/// Like insertBits, but all the new bits go to registers.
Layout insertRegisterBits(const Layout &layout, IndexBits inserted);

/// A layout close to `layout` in which each subgroup holds all of `bits`.
Layout moveIntoSubgroups(const Layout &layout, IndexBits bits);

/// A layout close to `layout` in which each thread holds all of `bits`.
Layout moveToRegisters(const Layout &layout, IndexBits bits);

} // namespace kiln

#endif // KILN_LAYOUT_DISTRIBUTION_H
