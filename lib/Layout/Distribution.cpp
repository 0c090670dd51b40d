//===- Distribution.cpp - Layouts in registers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/Distribution.h"

#include "llvm/Support/MathExtras.h"

using namespace kiln;
using llvm::ArrayRef;

Layout kiln::makeBlocked(ArrayRef<IndexBits> order, unsigned vectorBits,
                         Partition partition) {
  unsigned threadBits = llvm::Log2_32(partition.threads());
  unsigned spareBits =
      order.size() > threadBits ? order.size() - threadBits : 0;
  auto take = [&](unsigned count) {
    Layout::Bases taken(order.take_front(count));
    order = order.drop_front(taken.size());
    taken.resize(count, 0);
    return taken;
  };
  Layout::Bases registers = take(std::min(vectorBits, spareBits));
  Layout::Bases lanes = take(llvm::Log2_32(partition.lanes));
  Layout::Bases subgroups = take(llvm::Log2_32(partition.subgroups));
  llvm::append_range(registers, order);
  return Layout::distributed(registers, lanes, subgroups);
}

Layout kiln::makeSquareBlocked(IndexBits tileBits, IndexBits rows,
                               IndexBits columns, Partition partition) {
  constexpr unsigned vectorBits = 2;
  int registerBits =
      llvm::popcount(tileBits) - llvm::Log2_32(partition.threads());
  unsigned inVectors = std::clamp<int>(registerBits, 0, 2 * vectorBits);
  llvm::SmallVector<IndexBits> order;
  for (tileBits &= ~(rows | columns); rows | columns;) {
    IndexBits &longer =
        llvm::popcount(rows) > llvm::popcount(columns) ? rows : columns;
    IndexBits &side = order.size() >= inVectors || !rows || !columns ? longer
                      : order.size() % 2                             ? rows
                                                                     : columns;
    order.push_back(side & -side);
    side &= side - 1;
  }
  order.append(eachBit(tileBits));
  return makeBlocked(order, std::min<unsigned>(inVectors, order.size()),
                     partition);
}

Layout kiln::removeBits(const Layout &layout, IndexBits removed) {
  return layout.compose(
      [&](IndexBits index) { return extractBits(index, ~removed); });
}

Layout kiln::insertRegisterBits(const Layout &layout, IndexBits inserted) {
  Layout spread = layout.compose(
      [&](IndexBits index) { return depositBits(index, ~inserted); });
  return Layout::distributed(eachBit(spread.span(Level::Register) | inserted),
                             spread[Level::Lane], spread[Level::Subgroup]);
}

/// Replaces each thread basis that `isVacant` with the lowest register bit left
/// in `available`, or with zero. What it replaces goes to registers.
static Layout tradeWithRegisters(const Layout &layout, IndexBits available,
                                 llvm::function_ref<bool(IndexBits)> isVacant) {
  IndexBits registers = layout.span(Level::Register);
  PerLevel<Layout::Bases> traded;
  for (Level level : threadLevels) {
    for (IndexBits basis : layout[level]) {
      if (isVacant(basis)) {
        registers |= basis;
        basis = available & -available;
        available ^= basis;
        registers ^= basis;
      }
      traded[level].push_back(basis);
    }
  }
  return Layout::distributed(eachBit(registers), traded[Level::Lane],
                             traded[Level::Subgroup]);
}

Layout kiln::insertBits(const Layout &layout, IndexBits inserted) {
  return tradeWithRegisters(insertRegisterBits(layout, inserted), inserted,
                            [](IndexBits basis) { return basis == 0; });
}

Layout kiln::insertBitsWithinSubgroup(const Layout &layout,
                                      IndexBits inserted) {
  Layout spread = insertRegisterBits(layout, inserted);
  Layout lanes = insertBits(layout, inserted);
  return Layout::distributed(
      eachBit(spread.span(Level::Register) & ~lanes.span(Level::Lane)),
      lanes[Level::Lane], spread[Level::Subgroup]);
}

Layout kiln::moveToRegisters(const Layout &layout, IndexBits bits) {
  return tradeWithRegisters(layout, layout.span(Level::Register) & ~bits,
                            [&](IndexBits basis) { return basis & bits; });
}

Layout kiln::moveIntoSubgroups(const Layout &layout, IndexBits bits) {
  IndexBits apart = bits & layout.span(Level::Subgroup);
  return tradeWithRegisters(layout, layout.span(Level::Register) & ~bits,
                            [&](IndexBits basis) { return basis & apart; });
}
