//===- Rereads.h - Rows that several loops read -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H

#include "kiln/Analysis/AddressAnalysis.h"
#include "kiln/Chip/Chip.h"

namespace kiln::tile {

/// Loads that walk the same unchanged row, each in a loop of its own.
using Rereads = llvm::SmallVector<tt::LoadOp>;

llvm::SmallVector<Rereads> findRereads(tt::FuncOp kernel,
                                       const AddressAnalysis &analysis);

/// The loop whose body holds `load`, if any.
mlir::scf::ForOp getLoop(tt::LoadOp load);

/// With two blocks on a unit, one computes while the other waits for memory.
inline constexpr unsigned fewestStagingBlocks = 2;

/// The bytes of rows that a block may keep, if `blocks` are to share a unit.
int64_t getStagingBudget(const Chip &chip, unsigned blocks);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_REREADS_H
