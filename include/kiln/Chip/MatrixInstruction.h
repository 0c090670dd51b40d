//===- MatrixInstruction.h - The chips' matrix instructions -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CHIP_MATRIXINSTRUCTION_H
#define KILN_CHIP_MATRIXINSTRUCTION_H

#include "kiln/Chip/Chip.h"
#include "kiln/Layout/Layout.h"

namespace kiln {

/// How one subgroup holds a row-major matrix for one instruction.
struct MatrixFragment {
  unsigned columns = 0;
  /// As in a Layout, but in the order that the instruction takes them.
  Layout::Bases registers;
  Layout::Bases lanes;

  unsigned countRows() const;

  /// The fragment at the origin of a matrix that has `wider` columns.
  MatrixFragment embed(unsigned wider) const;

  /// Covers a tile with the index bits `tileBits`. What the lanes and
  /// `subgroups` leave goes to registers.
  Layout repeat(IndexBits tileBits, llvm::ArrayRef<IndexBits> subgroups) const;
};

/// An instruction that adds an m x k times a k x n matrix to an m x n one.
struct MatrixInstruction {
  unsigned m, n, k;
  /// The element types, by MLIR's names. A tf32 operand is passed as an f32, of
  /// which only the tf32 bits count.
  llvm::StringRef aType, bType, accumulatorType;
  /// `b` is empty for wgmma, which reads B from shared memory.
  MatrixFragment a, b, accumulator;

  /// This many consecutive subgroups issue it together, each for an equal run
  /// of the rows.
  unsigned subgroups = 1;
  /// It runs in the background, and itself reads B from shared memory, and A if
  /// that is not in registers.
  bool isAsync = false;
  /// One thread issues it, for all those subgroups. The accumulator, and A
  /// unless that is shared, lie in tensor memory. Their fragments are the least
  /// that a subgroup moves between there and its registers.
  bool usesTensorMemory = false;
  /// Block loads give its operands as they are, and it serves only for those.
  bool takesBlocks = false;
  /// It accumulates with fewer bits than the accumulator's type has.
  bool isImprecise = false;
  /// If not zero, each run of this many elements along k may have a scale,
  /// which is an e8m0 byte. With a float accumulator, an i8 holds two e2m1
  /// numbers.
  unsigned scaleRun = 0;
  /// The scales of A and of B. They have one row for each row (A) or column (B)
  /// of the accumulator.
  std::array<MatrixFragment, 2> scales = {};

  /// The scales along k that tensor memory holds in one word.
  static constexpr unsigned scalesPerWord = 4;

  std::array<int32_t, 3> getShape() const {
    return {int32_t(m), int32_t(n), int32_t(k)};
  }
};

/// The instructions of `chip`, the fastest first.
llvm::ArrayRef<MatrixInstruction> getMatrixInstructions(const Chip &chip);

} // namespace kiln

#endif // KILN_CHIP_MATRIXINSTRUCTION_H
