//===- Layout.h - Where a tile's elements are -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every dimension of a tile is a power of two, so an element's row-major index
// is a string of bits. A layout is a linear map over GF(2) from the bits that
// name a place to those bits: each place bit has a basis, and a place holds the
// element whose index is the XOR of the bases of its set bits.
//
// For a 4x8 tile (index bits rrccc) on two subgroups of four lanes,
//
//   register = [1, 16]   lane = [2, 4]   subgroup = [8]
//
// gives each thread two neighbouring columns of two rows, spreads the lanes
// along a row, and gives the odd rows to the second subgroup. A basis of zero
// makes copies: with subgroup = [0], both subgroups would hold the same data.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAYOUT_LAYOUT_H
#define KILN_LAYOUT_LAYOUT_H

#include "kiln/Layout/IndexBits.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cstdint>
#include <optional>

namespace kiln {

/// The coordinates of a place: a register of a thread, or an offset, counted
/// in elements, into shared memory.
enum class Level : uint8_t { Register, Lane, Subgroup, Offset };

inline constexpr std::array allLevels = {Level::Register, Level::Lane,
                                         Level::Subgroup, Level::Offset};
inline constexpr std::array threadLevels = {Level::Lane, Level::Subgroup};

/// One `T` for each level.
template <typename T>
class PerLevel {
public:
  T &operator[](Level level) { return values[static_cast<size_t>(level)]; }
  const T &operator[](Level level) const {
    return values[static_cast<size_t>(level)];
  }
  bool operator==(const PerLevel &) const = default;

private:
  std::array<T, allLevels.size()> values{};
};

using Place = PerLevel<uint32_t>;

class Layout {
public:
  using Bases = llvm::SmallVector<IndexBits, 6>;

  Layout() = default;

  /// A layout in registers. Their order means nothing, so it is made canonical:
  /// ascending, without copies.
  static Layout distributed(llvm::ArrayRef<IndexBits> registers,
                            llvm::ArrayRef<IndexBits> lanes,
                            llvm::ArrayRef<IndexBits> subgroups);
  static Layout shared(llvm::ArrayRef<IndexBits> offsets);

  llvm::ArrayRef<IndexBits> operator[](Level level) const {
    return bases[level];
  }

  /// How many registers, lanes, subgroups or offsets there are.
  unsigned size(Level level) const { return 1U << bases[level].size(); }

  /// The index bits that `level` has a say in.
  IndexBits span(Level level) const;
  /// The index bits that differ between threads.
  IndexBits threadSpan() const {
    return span(Level::Lane) | span(Level::Subgroup);
  }

  /// The bits of a `level` coordinate that only choose among copies.
  uint32_t copyBits(Level level) const;
  bool hasCopies() const {
    return copyBits(Level::Lane) || copyBits(Level::Subgroup);
  }

  /// The index that `coordinate` contributes.
  IndexBits apply(Level level, uint32_t coordinate) const;
  /// The index of the element at `place`.
  IndexBits apply(const Place &place) const;

  /// The first place that holds element `index`, if any does. Linear in
  /// `index`.
  std::optional<Place> locate(IndexBits index) const;

  /// Whether the threads hold all `numElements` elements and every index bit
  /// belongs to one place bit. Layouts of values in registers have this form.
  bool distributes(uint64_t numElements) const;

  /// This layout followed by the linear map `transform` on indices.
  Layout compose(llvm::function_ref<IndexBits(IndexBits)> transform) const;

  bool operator==(const Layout &) const = default;
  friend llvm::hash_code hash_value(const Layout &layout);

private:
  PerLevel<Bases> bases;
};

llvm::hash_code hash_value(const Layout &layout);

} // namespace kiln

#endif // KILN_LAYOUT_LAYOUT_H
