//===- Limits.h - What bounds every plan of a kernel ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_LIMITS_H
#define KILN_LIB_PLANNER_LIMITS_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::planner {

/// The elements of the largest tile in `kernel`.
int64_t findLargestTile(tt::FuncOp kernel);

/// The most warps that leave room for the blocks that `kernel` requires.
unsigned getMostWarps(tt::FuncOp kernel);

llvm::Error checkClusterSize(const Chip &chip, unsigned blocks);

/// The shared memory that a block of `kernel` may plan with, if so many
/// `blocks` share a compute unit.
int64_t getSharedBudget(tt::FuncOp kernel, unsigned blocks);

/// The blocks that the registers leave room for, up to `enoughWarps` in all.
unsigned countUsefulBlocks(tt::FuncOp kernel, unsigned enoughWarps);

/// Whether a launch of `kernel` has at most so many `waves` of blocks, with one
/// on each compute unit.
Expr fitsWaves(tt::FuncOp kernel, int64_t waves);

/// Lets a layout conversion of `kernel` take no more than `bytes`.
void limitScratch(tt::FuncOp kernel, int64_t bytes);

/// A guess: whether only arguments and counters move the address. The cache
/// then holds what every program reads.
bool isSameInAllPrograms(const Access &access);

/// Whether `load` takes less than a word at a time, and so a register for each
/// element.
bool isNarrow(tt::LoadOp load, const AddressAnalysis &analysis);

/// Whether the next iteration of `loop` goes on along the rows that `access`
/// reads. Such a loop often has one iteration.
bool walksAlongRows(mlir::scf::ForOp loop, const Access &access);

/// Whether the largest loads of `loop` take new rows in each iteration, and
/// rows so long that they gain nothing by what other programs fetch.
bool walksDownColumns(mlir::scf::ForOp loop, const AddressAnalysis &analysis);

/// Whether `kernel` has a print, or inline assembly that may read a block's id.
bool mayTellBlocksApart(tt::FuncOp kernel);

/// Whether `loop` is known to have fewer iterations than `count`.
bool isShorter(mlir::scf::ForOp loop, uint64_t count);

/// Whether a loop of `kernel` waits at atomics, which only many blocks hide.
bool hasFencedLoop(tt::FuncOp kernel);

/// The most stages that `loop` may have, if the user or its plan has a wish.
std::optional<unsigned> getRequestedStages(mlir::Operation *loop);

/// The most that a synchronous MMA in `scope` holds of its operands, for one
/// step along K.
unsigned countFragmentRegisters(mlir::Operation *scope);

/// Whether the threads of `loop` compute an operand, or read a large staged
/// tile.
bool movesSharedTiles(mlir::scf::ForOp loop);

/// Whether loads should run ahead in `loop`: it has MMAs, or it or the plan
/// asks for that.
bool isPipelined(mlir::scf::ForOp loop);

/// Whether a compute unit has enough warps to hide the wait for the `bytes`
/// that an iteration of `loop` loads.
bool isHiddenByWarps(mlir::scf::ForOp loop, int64_t bytes);

/// What a program without loops reads and writes, apart from what all read. A
/// tile that it reads or writes twice counts once.
struct Traffic {
  Traffic(tt::FuncOp kernel, const AddressAnalysis &analysis);
  int64_t getTotal() const { return read + written; }
  int64_t read = 0, written = 0;
};

/// What one iteration of `loop` stores.
int64_t countStoredBytes(mlir::scf::ForOp loop);

/// Whether `loop` may be long, has one dot, and stores as it goes.
bool isRecurrence(mlir::scf::ForOp loop);

/// Whether such a loop stores as much as it loads.
bool isPacedByStores(mlir::scf::ForOp loop);

/// What `tile` takes in memory.
int64_t getBytes(mlir::Value tile);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_LIMITS_H
