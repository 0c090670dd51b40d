//===- IndexTiles.h - Tiles that need no layout of their own ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_ANALYSIS_LAYOUTS_INDEXTILES_H
#define KILN_LIB_ANALYSIS_LAYOUTS_INDEXTILES_H

#include "kiln/Dialect/TT/IR/TT.h"

#include "llvm/ADT/DenseSet.h"

namespace kiln::tile {

/// The tiles of `kernel` that are cheaply computed from indices and scalars
/// alone, and so in each layout that is needed.
llvm::DenseSet<mlir::Value> findIndexTiles(tt::FuncOp kernel);

} // namespace kiln::tile

#endif // KILN_LIB_ANALYSIS_LAYOUTS_INDEXTILES_H
