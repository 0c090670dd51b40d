//===- SharedTiles.h - Readers and fills of shared tiles --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H

#include "kiln/Analysis/Access.h"
#include "kiln/Analysis/AddressAnalysis.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// The tile that `shared` is a view of, or itself.
mlir::Value getViewed(mlir::Value shared);

/// The first and the last op in `block` that views or reads `shared`, or holds
/// one that does. Null if there is none.
std::pair<mlir::Operation *, mlir::Operation *> getReaders(mlir::Value shared,
                                                           mlir::Block &block);

/// Whether `access` reads the same when it runs before all else in `scope`.
bool canReadEarly(mlir::Operation *access, mlir::Operation *scope,
                  const AddressAnalysis &analysis);

/// Whether the copies of `fetch` are wide enough to run in the background.
bool canCopyAsync(FetchOp fetch, const AddressAnalysis &analysis);

/// The layout in which `fetch` suits both global and shared memory.
Layout chooseFetchLayout(FetchOp fetch, const Access &access,
                         Partition partition);

/// The shared memory that each of so many `blocks` on one compute unit can
/// have.
int64_t getSharedAllowance(const Chip &chip, unsigned blocks);

/// The most shared memory that `scope`, or what is live around it, is likely to
/// take at once, apart from the `ignored` allocations.
int64_t estimateSharedBytes(mlir::Operation *scope,
                            llvm::ArrayRef<mlir::Value> ignored);

/// The most stages that the user wants `loop` to have, if there is a wish.
/// `option` overrides the loop's, unless it is zero.
std::optional<unsigned> getWishedStages(mlir::Operation *loop, unsigned option);

/// Leaves the products of `loop` in flight into the next iteration, if all are
/// asynchronous and only accumulate. Returns the wait that ends an iteration,
/// after which the last one's factors are free, and the wait after the loop.
std::optional<std::pair<AwaitMmaOp, AwaitMmaOp>>
detachProducts(mlir::scf::ForOp loop,
               llvm::function_ref<bool(mlir::Value)> outlivesIteration);

/// Whether `loop` runs the iteration that has `counter`.
mlir::Value isInRange(mlir::OpBuilder &builder, mlir::scf::ForOp loop,
                      mlir::Value counter);

void eraseDeadOps(mlir::Operation *root);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SHAREDTILES_H
