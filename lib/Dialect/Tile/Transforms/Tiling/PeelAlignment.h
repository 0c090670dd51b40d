//===- PeelAlignment.h - A row's head and tail, set apart -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A misaligned row starts within one vector and ends within another. If those
// two go to a small tile of their own, an element to a thread, every other
// vector is wholly in the row or wholly outside, and needs one test.
//
//   vectors   |  ..ab  |  cdef  |  ghij  |  k...  |  ....  |
//   body                  cdef     ghij              ....
//   ends         ..ab                       k...
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_PEELALIGNMENT_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_PEELALIGNMENT_H

#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

namespace kiln::tile {

/// Rotates `axis` by `shift`, as AxisRewriter::rotate does, and peels the
/// vectors in which the row starts and `tests` end it. Fails, and changes no
/// result, if the shift or the bound is computed too late.
mlir::LogicalResult peelEnds(AxisRewriter &axis,
                             llvm::ArrayRef<mlir::arith::CmpIOp> tests,
                             mlir::Value shift, int64_t vectorLength);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_PEELALIGNMENT_H
