//===- WidenDots.h - Several iterations of a matmul as one ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   acc += dot(64x32, 32x64), n times   ->   acc += dot(64x64, 64x64), n/2
//   times
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_WIDENDOTS_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_WIDENDOTS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// The dots of `loop`, if all it does is load operands and add up their
/// products.
llvm::SmallVector<tt::DotOp> findAccumulatingDots(mlir::scf::ForOp loop);

/// Makes each iteration of such a loop do the work of `factor`. Returns the
/// launches that the result is right for. If it fails, the kernel is unfit.
llvm::Expected<Expr> widenDots(mlir::scf::ForOp loop, int64_t factor);

/// The dots that add up the products of `loop`, if other dots feed them and
/// `widenChains` may serve.
llvm::SmallVector<tt::DotOp> findChainEnds(mlir::scf::ForOp loop);

/// The same for such a loop, with its online softmax if it has one. A missing
/// iteration would add more than zeros, so the launches must have none.
llvm::Expected<Expr> widenChains(mlir::scf::ForOp loop, int64_t factor);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_WIDENDOTS_H
