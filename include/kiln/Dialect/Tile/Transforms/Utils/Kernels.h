//===- Kernels.h - Small changes to a kernel --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_UTILS_KERNELS_H
#define KILN_DIALECT_TILE_TRANSFORMS_UTILS_KERNELS_H

#include "kiln/Analysis/Address/Polynomial.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Adds a parameter with one attribute to the end of a kernel's.
mlir::Value addParameter(tt::FuncOp kernel, mlir::Type type,
                         llvm::StringRef name, mlir::Attribute value);
/// Adds an i32 parameter, which the launch plan computes as `value`.
mlir::Value addParameter(tt::FuncOp kernel, const Expr &value);
/// The same, unless `value` is a constant or a parameter already.
mlir::Value buildLaunchValue(TileBuilder &builder, tt::FuncOp kernel,
                             const Expr &value);

/// Prepares `kernel` for another grid along `axis`. The number of programs
/// becomes a parameter, and their id the one value that is returned.
mlir::Value isolateId(TileBuilder &builder, tt::FuncOp kernel, tt::Axis axis);

/// Makes the ops that follow `builder` take their program's `ids` from those
/// values, which must be within the grid.
void replaceIds(TileBuilder &builder, tt::FuncOp kernel,
                llvm::ArrayRef<mlir::Value> ids);

/// An i32 that stands for one that is built later.
mlir::Value createPlaceholder(TileBuilder &builder);

/// Adds a load fence before each store that follows a load at its own index, if
/// a rewrite `losesOrder` for the two.
void fenceStores(tt::FuncOp kernel, const DependenceAnalysis &dependences,
                 llvm::function_ref<bool(const Dependence &)> losesOrder);

/// Computes a row's misalignment as an i32, as early in `kernel` as possible.
mlir::Value buildMisalignment(const Polynomial &misalignment,
                              int64_t vectorLength, tt::FuncOp kernel);

/// Whether `loop` runs the iteration that has `counter`.
mlir::Value isInRange(mlir::OpBuilder &builder, mlir::scf::ForOp loop,
                      mlir::Value counter);

/// Whether `op` belongs to the block, and not to one of its programs: it sets
/// up a pipeline, tensor memory or a buffer that TMA stores from, or waits for
/// the last store.
bool isBlockWide(mlir::Operation *op);

/// If `op` is a constant tile, gives its value the layout that its result has.
void fitConstant(mlir::Operation *op);

/// Erases what is left without a use in `root`.
void eraseDeadOps(mlir::Operation *root);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_UTILS_KERNELS_H
