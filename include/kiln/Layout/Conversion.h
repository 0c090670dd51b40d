//===- Conversion.h - Moving a tile between layouts -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAYOUT_CONVERSION_H
#define KILN_LAYOUT_CONVERSION_H

#include "kiln/Layout/Layout.h"

namespace kiln {

/// How data must travel to go from one distributed layout to another.
enum class Route : uint8_t {
  /// Every thread has what it needs.
  Registers,
  /// Every subgroup has what it needs, and a few shuffles fetch it.
  Shuffles,
  SharedMemory,
};

struct Conversion {
  Route route;
  /// Index bits that are in the source's registers but differ between the
  /// result's threads. Off the shared route, threads select by them.
  IndexBits selectorBits;
  /// Roughly, the instructions that each thread executes.
  unsigned cost;
};

/// The cheapest way from `source` to `result`.
Conversion planConversion(const Layout &source, const Layout &result);

inline bool needsSharedMemory(const Layout &source, const Layout &result) {
  return planConversion(source, result).route == Route::SharedMemory;
}

/// Whether each subgroup has the same elements in both layouts, and shares them
/// with no other.
inline bool keepsSubgroups(const Layout &source, const Layout &result) {
  return source[Level::Subgroup] == result[Level::Subgroup] &&
         !source.copyBits(Level::Subgroup);
}

/// What shared memory offers a conversion.
struct SharedMemoryShape {
  unsigned banks;
  unsigned maxAccessBytes;
  /// A larger tile passes through the buffer in several rounds.
  unsigned maxBufferBytes;
  /// Whether it has `ldmatrix` and `stmatrix`.
  bool loadsMatrices = false, storesMatrices = false;
};

/// How a tile passes through shared memory.
struct Exchange {
  /// From offsets to indices; it leaves out `roundBits`.
  Layout buffer;
  /// The bits of the first offsets. The elements that differ in them move
  /// together: as a thread's vector, or as a row of a matrix.
  IndexBits vectorBits;
  /// One round moves the elements that agree in these bits.
  IndexBits roundBits;
};

/// Picks the widest accesses that both layouts allow, and a swizzle under which
/// neither the stores nor the loads have bank conflicts. Subgroups that keep
/// their elements also keep their own parts of the buffer, in every round.
Exchange planExchange(const Layout &source, const Layout &result,
                      unsigned elementBytes, SharedMemoryShape memory);

} // namespace kiln

#endif // KILN_LAYOUT_CONVERSION_H
