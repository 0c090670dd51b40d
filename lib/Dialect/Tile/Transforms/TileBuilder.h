//===- TileBuilder.h - Shorthand for building tile ops ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILEBUILDER_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILEBUILDER_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace kiln::tile {

/// Builds level-1 ops. Where a tile meets a scalar, the scalar is splat.
class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds before `op`, at its location.
  explicit TileBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// An integer, or a tile of them, of `type`.
  mlir::Value constant(mlir::Type type, int64_t value);

  /// A scalar, or a tile of the same rank, stretched to `shape`.
  mlir::Value stretch(mlir::Value value, llvm::ArrayRef<int64_t> shape);

  /// The tile of `shape` that holds each element's coordinate along `axis`.
  mlir::Value coordinates(llvm::ArrayRef<int64_t> shape, unsigned axis);

  /// The tile of `shape` that holds the sum of each coordinate times its
  /// stride.
  mlir::Value offsets(llvm::ArrayRef<int64_t> shape,
                      llvm::ArrayRef<int64_t> strides);

  /// Sign-extends or truncates to integers of type `element`.
  mlir::Value resize(mlir::Value integers, mlir::Type element);

  template <typename Op>
  mlir::Value binary(mlir::Value lhs, mlir::Value rhs) {
    return createOrFold<Op>(lhs, stretch(rhs, tt::getShape(lhs.getType())));
  }
  template <typename Op>
  mlir::Value binary(mlir::Value lhs, int64_t rhs) {
    return createOrFold<Op>(lhs, constant(lhs.getType(), rhs));
  }
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value lhs,
                      mlir::Value rhs);

  /// Where both hold. Either mask may be null, which holds everywhere.
  mlir::Value both(mlir::Value a, mlir::Value b);

  /// Copies here the ops in `region` that `value` is computed by.
  mlir::Value recompute(mlir::Value value, mlir::Region &region,
                        mlir::IRMapping &mapping);

  mlir::Value addPointer(mlir::Value pointer, mlir::Value offsets);
  mlir::Value allocateShared(mlir::Type element, int64_t count);
};

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILEBUILDER_H
