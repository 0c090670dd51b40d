//===- Tiles.h - Tiles, and the ops that keep elements apart ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_TILES_H
#define KILN_ANALYSIS_TILES_H

#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln {

/// In a kernel that has been imported, every tensor is a tile.
inline bool isTile(mlir::Value value) {
  return llvm::isa<mlir::TensorType>(value.getType());
}

inline llvm::ArrayRef<int64_t> getShape(mlir::Value value) {
  return tt::getShape(value.getType());
}

/// One for a scalar.
inline int64_t countElements(mlir::Value value) {
  return llvm::product_of(getShape(value));
}

/// Whether each element of the results of `op` depends only on the operands'
/// elements at its own index. An op that takes them in packs could tell
/// neighbours, although it has the Elementwise trait.
inline bool isPointwise(mlir::Operation *op) {
  return op->hasTrait<mlir::OpTrait::Elementwise>() &&
         !llvm::isa<tt::ElementwiseInlineAsmOp, tt::MapElementwiseOp>(op);
}

} // namespace kiln

#endif // KILN_ANALYSIS_TILES_H
