//===- NarrowLoops.h - Shorter steps along a row ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_TILING_NARROWLOOPS_H
#define KILN_DIALECT_TILE_TRANSFORMS_TILING_NARROWLOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Gives all the reduction `loops` of a kernel tiles of `size` along their
/// rows, unless one of them works past the row's end.
void narrowLoops(llvm::ArrayRef<mlir::scf::ForOp> loops, int64_t size);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_TILING_NARROWLOOPS_H
