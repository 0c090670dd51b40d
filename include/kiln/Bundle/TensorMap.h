//===- TensorMap.h - Arrays that TMA accesses in boxes ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_TENSORMAP_H
#define KILN_BUNDLE_TENSORMAP_H

#include "kiln/Bundle/Expr.h"

#include <array>
#include <vector>

namespace kiln {

/// How to describe a strided array at launch. Dimensions run from the
/// innermost, whose elements are consecutive.
struct TensorMap {
  static constexpr unsigned maxRank = 5;
  static constexpr unsigned maxBoxSize = 256;
  /// The address, the strides and a box's rows are multiples of so many bytes.
  static constexpr unsigned alignment = 16;
  static constexpr int64_t maxStride = (int64_t{1} << 40) - alignment;
  /// The size of the parameter that passes it.
  static constexpr unsigned paramBytes = 128;

  /// Checks all that does not depend on a launch.
  llvm::Error verify() const;

  Expr address = 0;
  unsigned elementBytes = 1;
  std::vector<Expr> sizes = {};
  /// In bytes, for each dimension but the first.
  std::vector<Expr> strides = {};
  /// The elements that one copy moves along each dimension.
  std::vector<unsigned> box = {};
  /// Unless zero, shared memory holds a box's rows of so many bytes swizzled.
  unsigned swizzle = 0;
  /// Unless zero, the elements are f32s, which loads round to tf32.
  Expr roundsToTF32 = 0;
};

/// A tensor map for one launch. The plan puts it in the parameter's bytes, and
/// the runtime replaces it by the driver's encoding.
struct TensorMapValue {
  uint64_t address;
  std::array<uint64_t, TensorMap::maxRank> sizes;
  std::array<uint64_t, TensorMap::maxRank - 1> strides;
  std::array<uint32_t, TensorMap::maxRank> box;
  uint32_t rank, elementBytes, swizzle;
  bool roundsToTF32;
};
static_assert(sizeof(TensorMapValue) <= TensorMap::paramBytes);

} // namespace kiln

#endif // KILN_BUNDLE_TENSORMAP_H
