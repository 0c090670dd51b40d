//===- Layout.cpp - Where a tile's elements are ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/bit.h"

using namespace kiln;
using llvm::ArrayRef;

Layout Layout::distributed(ArrayRef<IndexBits> registers,
                           ArrayRef<IndexBits> lanes,
                           ArrayRef<IndexBits> subgroups) {
  Layout layout;
  Bases &canonical = layout.bases[Level::Register];
  canonical.assign(registers);
  llvm::erase(canonical, 0);
  llvm::sort(canonical);
  layout.bases[Level::Lane].assign(lanes);
  layout.bases[Level::Subgroup].assign(subgroups);
  return layout;
}

Layout Layout::shared(ArrayRef<IndexBits> offsets) {
  Layout layout;
  layout.bases[Level::Offset].assign(offsets);
  return layout;
}

IndexBits Layout::span(Level level) const {
  IndexBits bits = 0;
  for (IndexBits basis : bases[level])
    bits |= basis;
  return bits;
}

uint32_t Layout::copyBits(Level level) const {
  uint32_t bits = 0;
  for (auto [position, basis] : llvm::enumerate(bases[level]))
    if (basis == 0)
      bits |= 1U << position;
  return bits;
}

IndexBits Layout::apply(Level level, uint32_t coordinate) const {
  IndexBits index = 0;
  for (auto [position, basis] : llvm::enumerate(bases[level]))
    if (coordinate >> position & 1)
      index ^= basis;
  return index;
}

IndexBits Layout::apply(const Place &place) const {
  IndexBits index = 0;
  for (Level level : allLevels)
    index ^= apply(level, place[level]);
  return index;
}

std::optional<Place> Layout::locate(IndexBits index) const {
  // Gaussian elimination: pivots[b] is a place whose index has top bit b.
  struct Row {
    IndexBits index = 0;
    Place place;
  };
  std::array<Row, 32> pivots;
  auto topBit = [](const Row &row) { return llvm::bit_width(row.index) - 1; };
  auto reduce = [&](Row row) {
    while (row.index && pivots[topBit(row)].index) {
      const Row &pivot = pivots[topBit(row)];
      row.index ^= pivot.index;
      for (Level level : allLevels)
        row.place[level] ^= pivot.place[level];
    }
    return row;
  };

  for (Level level : allLevels) {
    for (auto [position, basis] : llvm::enumerate(bases[level])) {
      Row row{basis, {}};
      row.place[level] = 1U << position;
      if (row = reduce(row); row.index)
        pivots[topBit(row)] = row;
    }
  }
  Row solved = reduce({index, {}});
  return solved.index ? std::nullopt : std::optional(solved.place);
}

bool Layout::distributes(uint64_t numElements) const {
  IndexBits seen = 0;
  for (Level level : allLevels) {
    for (IndexBits basis : bases[level]) {
      if (llvm::popcount(basis) > 1 || (seen & basis))
        return false;
      seen |= basis;
    }
  }
  return bases[Level::Offset].empty() && seen == numElements - 1;
}

Layout
Layout::compose(llvm::function_ref<IndexBits(IndexBits)> transform) const {
  auto mapped = [&](Level level) {
    return llvm::map_to_vector(bases[level], transform);
  };
  Layout result = distributed(mapped(Level::Register), mapped(Level::Lane),
                              mapped(Level::Subgroup));
  result.bases[Level::Offset] = mapped(Level::Offset);
  return result;
}

llvm::hash_code kiln::hash_value(const Layout &layout) {
  return llvm::hash_combine(layout[Level::Register], layout[Level::Lane],
                            layout[Level::Subgroup], layout[Level::Offset]);
}
