//===- BlockLoad.h - Rectangles that a subgroup loads -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CHIP_BLOCKLOAD_H
#define KILN_CHIP_BLOCKLOAD_H

#include "kiln/Chip/MatrixInstruction.h"

namespace kiln {

/// One instruction that loads a rectangle of a surface: a matrix in global
/// memory whose rows lie a pitch apart. What is outside the surface reads as
/// zero. The limits are those of cl_intel_subgroup_2d_block_io.
struct BlockLoad {
  /// A surface starts at a multiple of this, and its rows are no shorter.
  static constexpr int64_t lineBytes = 64;
  /// What divides the pitch, and what divides the width and a rectangle's
  /// start.
  static constexpr int64_t pitchStep = 16, wordBytes = 4;
  static constexpr int64_t maxPitch = 1 << 24;

  /// For 8- or 16-bit elements. A plain one gives two left operands of an MMA.
  /// The others give a right operand whose rows, or columns, run along k.
  static BlockLoad getPlain(unsigned elementBytes);
  static BlockLoad getPacked(unsigned elementBytes);
  static BlockLoad getTransposed(unsigned elementBytes);

  unsigned rows;
  MatrixFragment fragment;
};

} // namespace kiln

#endif // KILN_CHIP_BLOCKLOAD_H
