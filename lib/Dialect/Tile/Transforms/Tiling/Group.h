//===- Group.h - Instances that run as one ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_GROUP_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_GROUP_H

#include "kiln/Analysis/Axes/Variance.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

namespace kiln::tile {

/// Consecutive programs or iterations that are to run as one.
struct Group {
  /// A placeholder for an instance's number, and the op that they run.
  mlir::Value number;
  mlir::Operation *scope;
  /// The i32 numbers of the first one, and of the first that does not exist.
  /// Both come before `number`. If all exist, `merge` needs no end.
  mlir::Value first, end;
  int64_t size;
};

/// Computes the scalars that one instance has, each beside the original.
class Instance {
public:
  Instance(const Variance &variance, mlir::Value number) : variance(variance) {
    copies.map(variance.getNumber(), number);
  }

  /// Null if that takes tiles, or ops with effects.
  mlir::Value get(mlir::Value scalar);

private:
  const Variance &variance;
  mlir::IRMapping copies;
};

/// Makes an op do nothing where a mask is false.
/// `getMask` gives that in the shape of its argument.
void predicate(
    mlir::Operation *op,
    llvm::function_ref<mlir::Value(TileBuilder &, mlir::Value)> getMask);

/// Makes all instances take the same way through branches and loops. Those that
/// would not have come along are masked. Those that turn out not to share the
/// operand of a dot run in turn.
llvm::Error converge(const Group &group);

/// Merges the tiles of instances that do not diverge. The dots and reductions
/// in `sums` take in the terms of all. Returns the launches that the result is
/// right for, if they have so many `instances` in all.
llvm::Expected<Expr> merge(const Group &group, const Expr &instances,
                           llvm::ArrayRef<mlir::Operation *> sums = {});

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_TILING_GROUP_H
