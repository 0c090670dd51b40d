//===- Residency.h - What a block may take of its unit ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_RESIDENCY_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_RESIDENCY_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// The blocks of `kernel` that have to fit on a compute unit together. With
/// more than one, a pass must take no more than a block's share of it.
inline unsigned getRequiredBlocks(tt::FuncOp kernel) {
  return simt::getOccupancy(kernel).value_or(1);
}

/// The most subgroups that a pass may choose for `kernel`.
unsigned getMostSubgroups(tt::FuncOp kernel);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_RESIDENCY_H
