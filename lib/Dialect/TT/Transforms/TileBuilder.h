//===- TileBuilder.h - Shorthands for building tt ops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TT_TRANSFORMS_TILEBUILDER_H
#define KILN_LIB_DIALECT_TT_TRANSFORMS_TILEBUILDER_H

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln::tt {

/// Builds ops at one location, on tiles without an encoding.
class TileBuilder {
public:
  TileBuilder(mlir::OpBuilder &builder, mlir::Location loc)
      : builder(builder), loc(loc) {}

  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(builder, loc, std::forward<Args>(args)...);
  }

  /// A scalar or a tile of `type`, filled with `value`.
  mlir::Value constant(mlir::Type type, int64_t value);
  mlir::Value notANumber(mlir::Type type);

  /// Applies a binary op to `lhs` and a constant.
  template <typename Op>
  mlir::Value apply(mlir::Value lhs, int64_t rhs) {
    return create<Op>(lhs, constant(lhs.getType(), rhs));
  }
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value lhs,
                      int64_t rhs);

  /// Extends signed integers to i64.
  mlir::Value toI64(mlir::Value value);
  mlir::Value bitcast(mlir::Value value, mlir::Type elementType);

  mlir::Value splat(mlir::Value scalar, llvm::ArrayRef<int64_t> shape);
  mlir::Value reshape(mlir::Value tile, llvm::ArrayRef<int64_t> shape);
  mlir::Value broadcast(mlir::Value tile, llvm::ArrayRef<int64_t> shape);
  /// Lays a tile of rank one along `dim` of `shape`, and repeats it elsewhere.
  mlir::Value spread(mlir::Value line, unsigned dim,
                     llvm::ArrayRef<int64_t> shape);
  /// Moves the last dimension so that it becomes dimension `dim`.
  mlir::Value moveLastDimTo(mlir::Value tile, unsigned dim);

private:
  mlir::Value fill(mlir::Type type, mlir::TypedAttr element);

  mlir::OpBuilder &builder;
  mlir::Location loc;
};

} // namespace kiln::tt

#endif // KILN_LIB_DIALECT_TT_TRANSFORMS_TILEBUILDER_H
