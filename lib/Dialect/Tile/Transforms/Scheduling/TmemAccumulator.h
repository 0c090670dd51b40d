//===- TmemAccumulator.h - An MMA's tensor memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_TMEMACCUMULATOR_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_TMEMACCUMULATOR_H

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// A block's one allocation of tensor memory, which grows as it is used.
class TmemAllocation {
public:
  explicit TmemAllocation(tt::FuncOp kernel);

  mlir::Value getAddress() { return alloc; }
  /// Makes sure that it has the columns before `end`.
  void reserve(int64_t end);
  mlir::Value addHandoff(unsigned stages, bool byMma);
  /// Frees it before `end`, where the consumers finish.
  void freeBefore(mlir::Operation *end);

private:
  TmemAllocOp alloc;
};

/// The columns of one MMA, which the consumers and the MMA's issuer hand back
/// and forth. The methods build the steps, for whoever takes them.
class TmemAccumulator {
public:
  /// Takes the columns from `column` on.
  TmemAccumulator(MmaOp mma, TmemAllocation &memory, int64_t column,
                  unsigned stages = 1);

  /// What one stage takes, with the operands that pass through tensor memory.
  static int64_t countColumns(MmaOp mma);

  /// The consumers write the accumulator, and A if they hold it.
  void writeAccumulator(TileBuilder &b, mlir::Value initial);
  void writeOperand(TileBuilder &b);
  /// They hand a stage to the issuer.
  void release(TileBuilder &b) { HandoffSignalOp::create(b, empty); }

  /// The issuer waits for that stage, multiplies, and hands it back.
  void acquire(TileBuilder &b);
  void issue(TileBuilder &b, mlir::Value accumulates);
  void commit(TileBuilder &b) { HandoffSignalOp::create(b, full); }

  /// The consumers wait for the result, and read it.
  void wait(TileBuilder &b);
  mlir::Value read(TileBuilder &b);

  /// For an MMA whose loop carries its accumulator: the loop carries instead
  /// whether tensor memory holds one yet, and `result` replaces the loop's. `b`
  /// is after both. Returns that flag as the MMA sees it, and erases nothing.
  mlir::Value carryFlag(TileBuilder &b, mlir::Value result);

private:
  mlir::Value view(TileBuilder &b, mlir::Type tile, int64_t first,
                   mlir::Value stage = nullptr);

  MmaOp mma;
  /// Of the accumulator, in registers.
  mlir::RankedTensorType type;
  unsigned rows, stages;
  int64_t column, operandColumn;
  mlir::Value address, empty, full;
  /// The stages that the issuer and the consumers last waited for.
  mlir::Value issuerStage, consumerStage;
};

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_TMEMACCUMULATOR_H
