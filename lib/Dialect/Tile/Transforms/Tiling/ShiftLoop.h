//===- ShiftLoop.h - Shifting and resizing a reduction loop -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_SHIFTLOOP_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_SHIFTLOOP_H

#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

namespace kiln::tile {

/// Makes `loop` start `shift` positions early and step by `width`, masking the
/// positions that it did not visit before. The axis must have been resized.
void shiftLoop(mlir::scf::ForOp loop, const AxisRewriter &axis,
               llvm::ArrayRef<mlir::Value> endTests, mlir::Value shift,
               int64_t width);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_SHIFTLOOP_H
