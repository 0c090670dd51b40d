//===- Iterations.h - A loop in terms of its iterations ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_ITERATIONS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_ITERATIONS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Whether `carried` is an integer that steps evenly, and only the loop uses.
bool isInduction(mlir::scf::ForOp loop, mlir::BlockArgument carried);

/// Whether `loop` only loads, reduces and computes, so that its ops may be
/// repeated or merged.
bool onlyLoads(mlir::scf::ForOp loop);

/// The iterations of `loop`, and the launches in which it has so many.
std::optional<std::pair<Expr, Expr>> countTrips(mlir::scf::ForOp loop);

/// The launches in which the iterations of `loop` are whole groups of `size`.
/// Its bounds are then multiples of a group, but for an argument that ends it
/// within its last step.
std::optional<Expr> requireWholeGroups(mlir::scf::ForOp loop, int64_t size);

/// What the counter of `loop`, or a scalar that steps evenly, is in the
/// iteration with this `number`.
mlir::Value getInIteration(TileBuilder &b, mlir::scf::ForOp loop,
                           mlir::BlockArgument argument, mlir::Value number);

/// Puts a loop over whole groups of `size` iterations before `loop`, which then
/// does only those that are left. The caller fills its body. Null if the
/// counter may not step evenly.
mlir::scf::ForOp splitOffGroups(mlir::scf::ForOp loop, int64_t size);

/// Computes the counter and the inductions from the iteration's `number`.
void closeInductions(TileBuilder &b, mlir::scf::ForOp loop, mlir::Value number);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_ITERATIONS_H
