//===- SharedTiles.h - Readers and fills of shared tiles --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// The tile that `shared` is a view of, or itself.
mlir::Value getViewed(mlir::Value shared);

/// The first and the last op in `block` that views or reads `shared`, or holds
/// one that does. Null if there is none.
std::pair<mlir::Operation *, mlir::Operation *> getReaders(mlir::Value shared,
                                                           mlir::Block &block);

/// Whether the copies of `fetch` are wide enough to run in the background.
bool canCopyAsync(AsyncLoadOp fetch, const AddressAnalysis &analysis);

/// The layout in which `fetch` suits both global and shared memory.
Layout chooseFetchLayout(AsyncLoadOp fetch, const Access &access,
                         Partition partition);

/// The shared memory that each of so many `blocks` on one compute unit can
/// have.
int64_t getSharedAllowance(const Chip &chip, unsigned blocks);

/// The most shared memory that `scope`, or what is live around it, is likely to
/// take at once, apart from the `ignored` allocations.
int64_t estimateSharedBytes(mlir::Operation *scope,
                            llvm::ArrayRef<mlir::Value> ignored);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H
