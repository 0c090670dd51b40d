//===- ProducerSlice.h - What the producer warps run ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_PRODUCERSLICE_H
#define KILN_ANALYSIS_PRODUCERSLICE_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "llvm/ADT/SetVector.h"

namespace kiln {

/// The ops and the control flow that some ops depend on, for producer warps to
/// run on their own.
class ProducerSlice {
public:
  explicit ProducerSlice(llvm::ArrayRef<mlir::Operation *> roots);

  /// False if it has more than addresses, such as a reduction or an atomic. One
  /// thread computes only scalars. If all producers run it, it `holdsTiles`.
  bool canRun(bool holdsTiles) const;

  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  bool contains(mlir::Value value) const { return values.contains(value); }
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops.getArrayRef(); }

private:
  void add(mlir::Operation *op);

  llvm::SmallVector<mlir::Operation *> roots;
  llvm::SetVector<mlir::Operation *> ops;
  llvm::SetVector<mlir::Value> values;
};

/// The producer warps that copy tiles for `kernel`: as many as its consumers,
/// up to a warpgroup.
unsigned countCopyingWarps(tt::FuncOp kernel);

/// The layout in which those hold a tile of `type`. What the further consumers
/// had goes to registers.
Layout getProducerLayout(mlir::Type type, tt::FuncOp kernel);

} // namespace kiln

#endif // KILN_ANALYSIS_PRODUCERSLICE_H
