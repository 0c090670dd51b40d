//===- UnwrapIndices.h - Masks in place of wrapped indices ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_UNWRAPINDICES_H
#define KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_UNWRAPINDICES_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::tile {

/// Where `kernel` brings the rows or columns of a dot back into range, and
/// later drops their results, makes it mask their loads instead. Returns the
/// condition under which that changes no result. `bounds` gets the new masks:
/// nothing that a load gives where they are false is ever seen.
Expr unwrapIndices(tt::FuncOp kernel,
                   llvm::SmallVectorImpl<mlir::Value> &bounds);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_UNWRAPINDICES_H
