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

Exchange kiln::planExchange(const Layout &source, const Layout &result,
                            unsigned elementBytes, SharedMemoryShape memory) {
  auto bitsToFill = [&](unsigned bytes) {
    return llvm::Log2_32(bytes / elementBytes);
  };
  IndexBits rest = source.span(Level::Register) | source.threadSpan();
  int excessBits = llvm::popcount(rest) -
                   static_cast<int>(bitsToFill(memory.maxBufferBytes));

  IndexBits common =
      source.span(Level::Register) & result.span(Level::Register);
  IndexBits vector = takeLowest(common, bitsToFill(memory.maxAccessBytes));
  rest ^= vector;
  IndexBits rounds =
      chooseRoundBits(source, result, rest, std::max(excessBits, 0));
  rest ^= rounds;

  // The lanes that fill all banks once are served together.
  unsigned bankBits = bitsToFill(memory.banks * 4) - llvm::popcount(vector);
  auto servedTogether = [&](const Layout &layout) {
    return layout.apply(Level::Lane, llvm::maskTrailingOnes<uint32_t>(
                                         std::min(bankBits, 31U))) &
           rest;
  };
  IndexBits storing = servedTogether(source), loading = servedTogether(result);

  // The storing lanes get banks of their own, and so do as many of the loading
  // lanes as there is room for.
  IndexBits banks = storing;
  for (IndexBits filler : {loading, rest}) {
    filler &= ~banks;
    banks |= takeLowest(filler, bankBits - llvm::popcount(banks));
  }
  Layout::Bases offsets(eachBit(vector));
  llvm::append_range(offsets, eachBit(banks));

  // Each other loading bit is tied to a bank bit that loads leave unused.
  IndexBits idleBanks = banks & ~loading;
  for (IndexBits bit : eachBit(rest & ~banks))
    offsets.push_back(bit & loading ? bit | takeLowest(idleBanks, 1) : bit);
  return {Layout::shared(offsets), vector, rounds};
}
