//===- Overlap.h - MMAs beside other work -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_OVERLAP_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_OVERLAP_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Leaves the MMAs of `loop` in flight into the next iteration, if all are
/// asynchronous, only accumulate, and read tiles that last so long: those of
/// TMA's pipelines, and the `multiBuffered` ones. Returns the wait that ends an
/// iteration, after which the last one's operands are free, and the wait after
/// the loop.
std::optional<std::pair<WaitMmaOp, WaitMmaOp>>
keepMmasInFlight(mlir::scf::ForOp loop,
                 llvm::ArrayRef<mlir::Value> multiBuffered = {});

/// Delays the second of two chained MMAs by an iteration, so that it runs
/// beside the work between them, if that can be done. `getPingPong` may give
/// null.
void delayChainedMma(mlir::scf::ForOp loop,
                     llvm::function_ref<mlir::Value()> getPingPong);

/// Lets `mma` run in the background, and returns the wait that follows it.
WaitMmaOp detach(MmaOp mma);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_OVERLAP_H
