//===- Tcgen05.h - The descriptors of tcgen05 -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The fields are those of "Matrix Descriptors", in the PTX manual's chapter on
// the fifth generation of tensor cores.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_TCGEN05_H
#define KILN_LIB_CONVERSION_TILETOGPU_TCGEN05_H

#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Swizzle.h"

namespace kiln::tcgen05 {

simt::MmaKind getKind(const MatrixInstruction &instruction, bool isScaled);

struct InstructionOptions {
  /// The rows of A or of B, in shared memory, run across k.
  bool transposesA, transposesB;
  /// The byte of each word of scales that comes first, if there are scales.
  std::optional<unsigned> scaleByte;
};

uint32_t describeInstruction(const MatrixInstruction &instruction,
                             InstructionOptions options);

/// For the part of a swizzled tile that is `start` bytes into it, and of whose
/// rows an instruction reads `rowBytes`.
uint64_t describeOperand(llvm::ArrayRef<int64_t> shape, Swizzle swizzle,
                         unsigned rowBytes, uint32_t start);

/// The same for the 32 rows of 16 bytes that one copy of scales takes.
uint64_t describeScales(uint32_t start);

} // namespace kiln::tcgen05

#endif // KILN_LIB_CONVERSION_TILETOGPU_TCGEN05_H
