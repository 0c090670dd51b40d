//===- MatrixChoice.h - Which instruction computes a dot --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_MATRIXCHOICE_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_MATRIXCHOICE_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// How the subgroups of a block compute one dot.
struct MatrixPlan {
  const MatrixInstruction *instruction;
  /// As `tile.mma` takes them.
  llvm::SmallVector<int32_t> subgroups;
};

/// The element types in which a dot is to be computed.
struct MatrixTypes {
  mlir::Type a, b, sum;
};

/// The dots whose results `value` is computed from, without going through
/// memory or round a loop.
llvm::SmallVector<mlir::Operation *> findSourceDots(mlir::Value value);

/// Whether `op`, which may be null, only gives elements other indices. A factor
/// that passes through such ops can go straight from global to shared memory.
bool onlyRenumbers(mlir::Operation *op);

/// The registers that a thread must start with to issue `instruction`.
unsigned getLeastRegisters(const MatrixInstruction &instruction);

/// Plans a plain or scaled `dot` in `types`, if the chip has an instruction for
/// them that is no larger. A dot that `isChained` to another keeps each row in
/// one subgroup, where it has rows enough.
std::optional<MatrixPlan> planDot(mlir::Operation *dot, MatrixTypes types,
                                  unsigned subgroups, bool isChained);

/// What the dots that a kernel computes on the matrix units ask of its block.
class MatrixWorkload {
public:
  MatrixWorkload(llvm::ArrayRef<mlir::Operation *> dots, bool areChained);

  unsigned chooseSubgroups() const;
  /// The blocks that registers should be rationed for, if that matters.
  std::optional<unsigned> chooseBlocks(unsigned subgroups) const;

private:
  const Chip &chip;
  bool areChained;
  /// The registers that the dots would take in a single subgroup.
  int64_t registers = 0;
  /// The same for the elements of their factors and sums.
  int64_t elements = 0;
  int64_t rows = 0;
  /// A factor is too misaligned to be copied in the background.
  bool loadsElements = false;
};

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_MATRIXCHOICE_H
