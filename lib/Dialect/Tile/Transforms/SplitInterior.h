//===- SplitInterior.h - An unmasked path for whole tiles -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SPLITINTERIOR_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SPLITINTERIOR_H

#include "kiln/Analysis/Address/AddressAnalysis.h"

namespace kiln::tile {

/// If `block` is straight-line code that compares indices with bounds, gives it
/// a second copy without those comparisons, for when all indices are in bounds.
void splitInterior(mlir::Block &block, const AddressAnalysis &analysis);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SPLITINTERIOR_H
