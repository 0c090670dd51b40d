//===- MergePrograms.h - One block for neighbouring programs ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_MERGEPROGRAMS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_MERGEPROGRAMS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Chip/Chip.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// Makes each block do the work of several programs along x, if that lengthens
/// the misaligned rows that `kernel` stores. Returns the launches that the
/// result is for. If there are none, `kernel` is left unfit for use.
std::optional<Expr> mergePrograms(tt::FuncOp kernel, const Chip &chip);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_MERGEPROGRAMS_H
