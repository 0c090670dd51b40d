//===- Cluster.h - One program in a cluster of blocks -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   sum(x[range(1024)])   ->   sum(all_gather(sum(x[256 * rank + range(256)])))
//
// Each block also runs all that is not dealt, and only the first writes that.
// Partial results are combined in the order of the blocks.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_CLUSTER_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_CLUSTER_H

#include "kiln/Analysis/Axes/Axis.h"
#include "kiln/Bundle/Expr.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Deals `axis` to a cluster of so many `blocks`, which then combine their
/// reductions along it. Returns the launches that the result is right for.
llvm::Expected<Expr> clusterAxis(tt::FuncOp kernel, Axis axis, int64_t blocks);

/// The same for the iterations of a loop that only adds up dots, in launches
/// where it has `fewestTrips` or more.
llvm::Expected<Expr> clusterDots(mlir::scf::ForOp loop, int64_t blocks,
                                 int64_t fewestTrips);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_CLUSTER_H
