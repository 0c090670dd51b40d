//===- SharedTiles.h - Who fills and reads a shared tile --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_SHAREDTILES_H
#define KILN_ANALYSIS_SHAREDTILES_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {

/// The tile that `shared` is a view of, or itself.
mlir::Value getViewed(mlir::Value shared);

/// The first and the last op in `block` that views or reads `shared`, or holds
/// one that does. Null if there is none.
std::pair<mlir::Operation *, mlir::Operation *> getReaders(mlir::Value shared,
                                                           mlir::Block &block);

/// The ops that read `shared` or a view of it.
llvm::SmallVector<mlir::Operation *> findReaders(mlir::Value shared);

/// The first op after `load` in its block that needs the copy to be complete:
/// one that reads the tile or may overwrite its source. Else the terminator.
mlir::Operation *findDeadline(tile::AsyncLoadOp load,
                              const DependenceAnalysis &dependences);

/// Whether the copies of `load` are wide enough to run in the background.
bool canCopyAsync(tile::AsyncLoadOp load, const AddressAnalysis &analysis);

/// The value that the loop around `mma` carries for it to add to, if nothing
/// else in the loop sees that. Null otherwise.
mlir::BlockArgument getCarriedAccumulator(tile::MmaOp mma);

/// Whether `tile` is a constant zero, which an MMA need not add to.
bool isZeroTile(mlir::Value tile);

/// The loads in the block of `mma` that fill its operands, or that those are
/// computed from, unless by way of another dot.
llvm::SmallVector<mlir::Operation *> findFeedingLoads(tile::MmaOp mma);

} // namespace kiln

#endif // KILN_ANALYSIS_SHAREDTILES_H
