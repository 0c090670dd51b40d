//===- TileBuilder.h - Shorthands for building tt ops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_TRANSFORMS_TILEBUILDER_H
#define KILN_DIALECT_TT_TRANSFORMS_TILEBUILDER_H

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace kiln {

/// Builds ops on tiles without a layout. Where a tile meets a scalar, the
/// scalar is splat.
class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds before `op`, at its location.
  explicit TileBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  /// Starts where `builder` is, and reports to its listener.
  TileBuilder(const mlir::OpBuilder &builder, mlir::Location loc)
      : ImplicitLocOpBuilder(loc, builder) {}

  /// A scalar or a tile of `type`, filled with `value`.
  mlir::Value constant(mlir::Type type, int64_t value);
  mlir::Value notANumber(mlir::Type type);
  /// The tile of `shape` that holds each element's coordinate along `axis`.
  mlir::Value coordinates(llvm::ArrayRef<int64_t> shape, unsigned axis);
  /// The tile of `shape` that holds the sum of each coordinate times its
  /// stride.
  mlir::Value offsets(llvm::ArrayRef<int64_t> shape,
                      llvm::ArrayRef<int64_t> strides);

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
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value lhs,
                      int64_t rhs);
  /// Where both hold. Either mask may be null, which holds everywhere.
  mlir::Value both(mlir::Value a, mlir::Value b);
  mlir::Value addPointer(mlir::Value pointer, mlir::Value offsets);

  /// Sign-extends or truncates to integers of type `element`.
  mlir::Value resize(mlir::Value integers, mlir::Type element);
  mlir::Value toI64(mlir::Value integers) {
    return resize(integers, getI64Type());
  }
  /// Converts floats to floats, rounding to nearest, or resizes integers.
  mlir::Value convert(mlir::Value numbers, mlir::Type element);
  mlir::Value bitcast(mlir::Value value, mlir::Type element);

  /// A scalar, or a tile of the same rank, stretched to `shape`.
  mlir::Value stretch(mlir::Value value, llvm::ArrayRef<int64_t> shape);
  /// Lays a tile of rank one along `axis` of `shape`, and repeats it elsewhere.
  mlir::Value spread(mlir::Value line, unsigned axis,
                     llvm::ArrayRef<int64_t> shape);
  mlir::Value reshape(mlir::Value tile, llvm::ArrayRef<int64_t> shape);
  /// Moves the last dimension so that it becomes dimension `dim`.
  mlir::Value moveLastDimTo(mlir::Value tile, unsigned dim);

  /// Copies here the ops that `value` is computed by, as far back as `isCopied`
  /// accepts their results. `mapping` holds the copies made so far.
  mlir::Value recompute(mlir::Value value,
                        llvm::function_ref<bool(mlir::OpResult)> isCopied,
                        mlir::IRMapping &mapping);
  /// The same for all of those ops that are in `region`.
  mlir::Value recompute(mlir::Value value, mlir::Region &region,
                        mlir::IRMapping &mapping);

private:
  mlir::Value fill(mlir::Type type, mlir::TypedAttr element);
};

} // namespace kiln

#endif // KILN_DIALECT_TT_TRANSFORMS_TILEBUILDER_H
