//===- Dots.h - Dots, their operands and their instructions -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DOTS_H
#define KILN_ANALYSIS_DOTS_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

/// Whether `op` is a plain or a scaled dot, or what tensor cores make of one.
inline bool isDot(mlir::Operation *op) {
  return llvm::isa<tt::DotOp, tt::DotScaledOp, tile::MmaOp>(op);
}

/// Null if there is none in `scope`.
mlir::Operation *findFirstDot(mlir::Operation *scope);

/// The dot that adds to `carried` in each iteration, if nothing else in the
/// loop sees that value.
tt::DotOp getAccumulatingDot(mlir::scf::ForOp loop,
                             mlir::BlockArgument carried);

/// The dots whose results `value` is computed from, without going through
/// memory or round a loop.
llvm::SmallVector<mlir::Operation *> findSourceDots(mlir::Value value);

/// Whether `op`, which may be null, only gives elements other indices. An
/// operand that passes through such ops can go straight to shared memory.
bool onlyRenumbers(mlir::Operation *op);

/// The tile whose elements `operand` has, before such ops.
mlir::Value skipRenumbering(mlir::Value operand);

/// The load whose elements a dot's `operand` has, if it is not computed.
inline tt::LoadOp getOperandLoad(mlir::Value operand) {
  return skipRenumbering(operand).getDefiningOp<tt::LoadOp>();
}

/// Whether nothing but dots needs `tile`, and they as an operand.
bool isOnlyOperand(mlir::Value tile);

/// Whether `load` can fill a shared tile, and nothing but dots reads that.
bool isPlainOperand(tt::LoadOp load);

/// Whether the plan of `kernel` lets its dots use `instruction`.
bool mayUse(tt::FuncOp kernel, const MatrixInstruction &instruction);

/// The first of the chip's instructions that `kernel` may use.
const MatrixInstruction &getFastestInstruction(tt::FuncOp kernel);

/// The element types in which a dot is computed.
struct MmaTypes {
  mlir::Type a, b, accumulator;
};

/// How the tensor cores compute one dot.
struct MmaChoice {
  const MatrixInstruction *instruction;
  MmaTypes types;
  /// As `tile.mma` takes them.
  llvm::SmallVector<int32_t> subgroups;
};

/// Selects the instructions for the dots of a kernel.
class MmaSelector {
public:
  MmaSelector(tt::FuncOp kernel, unsigned warps);

  /// The dots that the chip has instructions for.
  llvm::ArrayRef<mlir::Operation *> getDots() const { return dots; }
  /// Whether one dot's left operand comes from another.
  bool hasChains() const { return !chained.empty(); }

  /// The fastest instruction that is exact enough for `dot` and no larger. A
  /// dot in a chain keeps each row in one subgroup, where it has rows enough.
  std::optional<MmaChoice> select(mlir::Operation *dot) const;

private:
  std::optional<MmaChoice> select(mlir::Operation *dot, MmaTypes types) const;

  tt::FuncOp kernel;
  const Chip &chip;
  unsigned warps, blocks;
  llvm::SmallVector<mlir::Operation *> dots;
  llvm::DenseSet<mlir::Operation *> chained;
};

} // namespace kiln

#endif // KILN_ANALYSIS_DOTS_H
