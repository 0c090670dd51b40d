//===- Rereads.h - Rows that several loops read -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Chip/Chip.h"

namespace kiln::tile {

/// Loads that walk the same unchanged row, each in a loop of its own.
using Rereads = llvm::SmallVector<tt::LoadOp>;

llvm::SmallVector<Rereads> findRereads(tt::FuncOp kernel,
                                       const AddressAnalysis &analysis);

/// The loop whose body holds `load`, if any.
mlir::scf::ForOp getLoop(tt::LoadOp load);

/// The argument of the kernel at which the loop of `load` ends, if one is.
mlir::BlockArgument getLengthArgument(tt::LoadOp load);

/// What the launch plan calls an argument of a kernel.
Expr getParameter(mlir::BlockArgument argument);

/// The cache keeps a shorter row as well as shared memory would.
inline constexpr int64_t shortestStagedBytes = 4096;

/// So few longer rows fit on a unit that each needs a larger block.
inline constexpr int64_t longRowBytes = 16384;

/// Whether the loop of `load` reduces each tile, not only once after the last.
bool reducesEachTile(tt::LoadOp load);

/// The bytes of rows that a block may keep if it shares its unit with another,
/// which computes while it waits for memory.
int64_t getStagingBudget(const Chip &chip);

/// The bytes that changes of layout may take beside `keptBytes` of rows.
int64_t getScratchBeside(const Chip &chip, int64_t keptBytes);

/// The bytes of rows for a block that has a unit to itself.
struct LoneBudget {
  int64_t mostKept;
  /// The most of rows that are worth the unit, even if their ends do not fit.
  int64_t longestRows;
};

/// Nothing if `kernel` is better off sharing its unit, however long its `rows`.
std::optional<LoneBudget> getLoneBudget(tt::FuncOp kernel, const Chip &chip,
                                        llvm::ArrayRef<Rereads> rows);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H
