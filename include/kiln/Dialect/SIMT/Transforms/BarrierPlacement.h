//===- BarrierPlacement.h - Barriers where needed ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_BARRIERPLACEMENT_H
#define KILN_DIALECT_SIMT_TRANSFORMS_BARRIERPLACEMENT_H

#include "mlir/IR/Operation.h"

namespace kiln::simt {

/// Says which ops need a barrier between them.
class BarrierPolicy {
public:
  virtual ~BarrierPolicy() = default;

  /// Whether `op` can take part in a conflict.
  virtual bool isAccess(mlir::Operation *op) const = 0;

  /// Whether the access `op` only reads. Two such never conflict.
  virtual bool onlyReads(mlir::Operation *op) const { return false; }

  /// Whether `op` has a barrier inside it. A gpu.barrier need not be named.
  virtual bool synchronizes(mlir::Operation *op) const { return false; }

  /// Whether all threads must finish `earlier` before any starts `later`. If
  /// they are in different iterations of some loops, `loop` is the outermost.
  /// All threads of the block must reach an op for which this can be true.
  virtual bool conflicts(mlir::Operation *earlier, mlir::Operation *later,
                         mlir::Operation *loop) const = 0;

  /// After more accesses than this, a barrier is placed unasked, unless all
  /// only read. Otherwise the time to compare them grows with the square of
  /// their number.
  virtual size_t getMostPending() const { return SIZE_MAX; }
};

/// Adds a gpu.barrier before each op in `body` that can run after one that it
/// conflicts with, and with no barrier in between.
void placeBarriers(mlir::Region &body, const BarrierPolicy &policy);

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_BARRIERPLACEMENT_H
