//===- OverlapProducts.h - Products that stay in flight ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_OVERLAPPRODUCTS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_OVERLAPPRODUCTS_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Leaves the products of `loop` in flight into the next iteration, if all are
/// asynchronous and only accumulate. Returns the wait that ends an iteration,
/// after which the last one's factors are free, and the wait after the loop.
std::optional<std::pair<WaitMmaOp, WaitMmaOp>>
detachProducts(mlir::scf::ForOp loop,
               llvm::function_ref<bool(mlir::Value)> outlivesIteration);

/// Rotates a loop of two chained products so that the second one runs beside
/// the next iteration's work, if that can be done. `getPingPong` may give null.
void overlapProducts(mlir::scf::ForOp loop,
                     llvm::function_ref<mlir::Value()> getPingPong);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_OVERLAPPRODUCTS_H
