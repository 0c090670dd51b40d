//===- Costs.h - When a rewrite of a thread's code pays ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These choices are made below the plan, and are the same on every chip.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CHIP_COSTS_H
#define KILN_CHIP_COSTS_H

#include <cstdint>

namespace kiln::costs {

/// Counted in memory transactions: issuing an access, packing or unpacking one
/// of less than a word, writing a part of a sector, reading one of which
/// another subgroup reads the rest, and masking a load on a chip without
/// predicates.
inline constexpr unsigned accessIssue = 2, partialWord = 1, partialSector = 3,
                          sharedSector = 2, unpredicatedMask = 4;

/// Reusing a buffer of so few bytes is not worth the barrier that it takes.
inline constexpr uint64_t smallBufferBytes = 2048;

/// A subgroup that converts a layout by itself moves so much in a round.
inline constexpr int64_t privateExchangeBytes = 1024;

/// An operand of so few bytes may be written early to save a barrier, until so
/// many wait for their dots.
inline constexpr int64_t earlyWriteBytes = 8192, allEarlyWriteBytes = 16384;
/// With fewer lanes in a subgroup, such early writes make threads spill.
inline constexpr unsigned earlyWriteLanes = 32;

/// So many elements must share an addend to pay for a test of its size.
inline constexpr int64_t fewestSharingAddend = 16;

/// So many results pay for a test of whether any is subnormal.
inline constexpr int64_t fewestTestedForSubnormals = 8;

/// So many elements pay for a branch round them, and so many for each test.
inline constexpr unsigned fewestSkipped = 16, skippedPerTest = 2;

/// So many comparisons of a thread's indices pay for their 32-bit distance.
inline constexpr unsigned fewestNarrowed = 8;

/// So many independent sums keep synchronous MMAs busy.
inline constexpr uint64_t independentChains = 4;

/// Fewer programs in a row of the grid differ too little to be worth
/// reordering.
inline constexpr int64_t fewestReordered = 8;

/// Code that repeats less often is not worth a loop.
inline constexpr uint64_t fewestRerolledIterations = 4;

} // namespace kiln::costs

#endif // KILN_CHIP_COSTS_H
