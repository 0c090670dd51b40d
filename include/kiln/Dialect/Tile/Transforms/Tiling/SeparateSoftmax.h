//===- SeparateSoftmax.h - An online softmax in two passes ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   for { m' = max(m, reduce x)             for { ms = max(ms, x) }
//         s = s * exp(m - m') +      ->     m = reduce ms
//             reduce exp(x - m') }          for { ss += exp(x - m) }
//                                           s = reduce ss
//
// That reads the row once more, but its threads no longer meet for each tile.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_SEPARATESOFTMAX_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_SEPARATESOFTMAX_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Replaces `loop` by two, if all it does is the online softmax of one row.
mlir::LogicalResult separateSoftmax(mlir::scf::ForOp loop);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_SEPARATESOFTMAX_H
