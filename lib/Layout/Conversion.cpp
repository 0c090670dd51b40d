//===- Conversion.cpp - Moving a tile between layouts ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/Conversion.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;
using llvm::ArrayRef;

/// Whether each `level` coordinate of `source` holds all that it needs to.
static bool staysWithin(Level level, const Layout &source,
                        const Layout &result) {
  return llvm::all_of(llvm::zip_equal(source[level], result[level]),
                      [](auto bases) {
                        auto [has, needs] = bases;
                        return has == 0 || has == needs;
                      });
}

Conversion kiln::planConversion(const Layout &source, const Layout &result) {
  constexpr unsigned shuffleCost = 2, sharedAccessCost = 2, barrierCost = 24;

  IndexBits selectors = source.span(Level::Register) & result.threadSpan();
  unsigned needed = result.size(Level::Register);
  unsigned candidates = needed << llvm::popcount(selectors);
  unsigned sharedCost =
      (source.size(Level::Register) + needed) * sharedAccessCost + barrierCost;

  if (staysWithin(Level::Subgroup, source, result)) {
    unsigned selects = candidates - needed;
    if (staysWithin(Level::Lane, source, result))
      return {Route::Registers, selectors, selects};
    if (unsigned cost = candidates * shuffleCost + selects; cost <= sharedCost)
      return {Route::Shuffles, selectors, cost};
  }
  return {Route::SharedMemory, selectors, sharedCost};
}

/// Removes up to `count` of the lowest members from `bits`, and returns them.
static IndexBits takeLowest(IndexBits &bits, unsigned count) {
  IndexBits taken = depositBits(llvm::maskTrailingOnes<IndexBits>(count), bits);
  bits ^= taken;
  return taken;
}

/// Chooses `count` round bits. A round over a register bit keeps all threads
/// busy, so those come first.
static IndexBits chooseRoundBits(const Layout &source, const Layout &result,
                                 IndexBits available, unsigned count) {
  IndexBits stored = source.span(Level::Register);
  IndexBits loaded = result.span(Level::Register);
  IndexBits chosen = 0;
  for (IndexBits preferred : {stored & loaded, stored | loaded, available}) {
    IndexBits candidates = preferred & available & ~chosen;
    chosen |= takeLowest(candidates, count - llvm::popcount(chosen));
  }
  return chosen;
}

/// The bits of the eight rows that one access of `layout` moves together, if
/// such a row has the elements that differ in `row`: as a vector in each lane,
/// or as a matrix.
static std::optional<IndexBits> findRows(const Layout &layout,
                                         ArrayRef<IndexBits> row,
                                         bool hasMatrices, IndexBits rounds) {
  ArrayRef<IndexBits> lanes = layout[Level::Lane];
  IndexBits registers = layout.span(Level::Register) & ~rounds;
  auto areRegisters = [&](ArrayRef<IndexBits> bits) {
    return !(llvm::sum_of(bits) & ~registers);
  };
  if (areRegisters(row))
    return llvm::sum_of(lanes.take_front(3));
  if (hasMatrices && row.take_back(2) == lanes.take_front(2) &&
      areRegisters(row.drop_back(2)))
    return llvm::sum_of(lanes.drop_front(2));
  if (hasMatrices && row == lanes.drop_front(2) && registers)
    return takeLowest(registers, 1) | lanes[0] | lanes[1];
  return std::nullopt;
}

namespace {
/// What moves together in an exchange.
struct Grouping {
  /// The bits of the first offsets.
  Layout::Bases vector;
  IndexBits rounds;
  /// The bits that differ between the vectors that are served at once.
  IndexBits storing, loading;
};
} // namespace

static Grouping groupByVectors(const Layout &source, const Layout &result,
                               unsigned elementBytes, SharedMemoryShape memory,
                               unsigned roundCount) {
  IndexBits common =
      source.span(Level::Register) & result.span(Level::Register);
  IndexBits vector =
      takeLowest(common, llvm::Log2_32(memory.maxAccessBytes / elementBytes));
  IndexBits all = source.span(Level::Register) | source.threadSpan();
  if (keepsSubgroups(source, result))
    all &= ~source.span(Level::Subgroup);
  // The lanes that fill all banks once are served together.
  uint32_t lanes =
      (memory.banks * 4 / elementBytes >> llvm::popcount(vector)) - 1;
  return {Layout::Bases(eachBit(vector)),
          chooseRoundBits(source, result, all ^ vector, roundCount),
          source.apply(Level::Lane, lanes), result.apply(Level::Lane, lanes)};
}

/// Rows of 16 bytes, which at least one side moves as matrices.
static std::optional<Grouping> groupByMatrices(const Layout &source,
                                               const Layout &result,
                                               unsigned elementBytes,
                                               SharedMemoryShape memory,
                                               unsigned roundCount) {
  if (elementBytes > 4 || !memory.loadsMatrices || source.hasCopies() ||
      result.hasCopies())
    return std::nullopt;
  IndexBits common =
      source.span(Level::Register) & result.span(Level::Register);
  Layout::Bases word(
      eachBit(takeLowest(common, llvm::Log2_32(4 / elementBytes))));
  for (const Layout &side : {source, result}) {
    Layout::Bases plain = word;
    llvm::append_range(plain, side[Level::Lane].take_front(2));
    for (ArrayRef<IndexBits> row :
         {ArrayRef(plain), side[Level::Lane].drop_front(2)}) {
      // All lanes must take part in each round.
      IndexBits free = source.span(Level::Register) &
                       result.span(Level::Register) & ~llvm::sum_of(row);
      IndexBits rounds = takeLowest(free, roundCount);
      if (elementBytes << row.size() != memory.maxAccessBytes ||
          (elementBytes != 2 && row.size() == 3) ||
          llvm::popcount(rounds) < int(roundCount))
        continue;
      std::optional<IndexBits> storing = findRows(
                                   source, row, memory.storesMatrices, rounds),
                               loading = findRows(result, row,
                                                  memory.loadsMatrices, rounds);
      if (storing && loading)
        return Grouping{Layout::Bases(row), rounds, *storing, *loading};
    }
  }
  return std::nullopt;
}

Exchange kiln::planExchange(const Layout &source, const Layout &result,
                            unsigned elementBytes, SharedMemoryShape memory) {
  IndexBits rest = source.span(Level::Register) | source.threadSpan();
  unsigned roundCount = std::max<int>(
      llvm::popcount(rest) -
          int(llvm::Log2_32(memory.maxBufferBytes / elementBytes)),
      0);
  Grouping grouping =
      groupByVectors(source, result, elementBytes, memory, roundCount);
  if (elementBytes << grouping.vector.size() < memory.maxAccessBytes)
    grouping = groupByMatrices(source, result, elementBytes, memory, roundCount)
                   .value_or(grouping);
  IndexBits vector = llvm::sum_of(grouping.vector);
  rest &= ~vector & ~grouping.rounds;

  // The storing lanes get banks of their own, and so do as many of the loading
  // lanes as there is room for.
  unsigned bankBits =
      llvm::Log2_32(memory.banks * 4 / elementBytes) - grouping.vector.size();
  IndexBits banks = grouping.storing & rest, loading = grouping.loading & rest;
  for (IndexBits filler : {loading, rest}) {
    filler &= ~banks;
    banks |= takeLowest(filler, bankBits - llvm::popcount(banks));
  }

  Layout::Bases offsets = grouping.vector;
  llvm::append_range(offsets, eachBit(banks));
  // Each other loading bit is tied to a bank bit that loads leave unused.
  IndexBits idleBanks = banks & ~loading;
  for (IndexBits bit : eachBit(rest & ~banks))
    offsets.push_back(bit & loading ? bit | takeLowest(idleBanks, 1) : bit);
  return {Layout::shared(offsets), vector, grouping.rounds};
}
