//===- Liveness.h - The most that is live at once ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_RESOURCES_LIVENESS_H
#define KILN_ANALYSIS_RESOURCES_LIVENESS_H

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace kiln {

/// What the values of a kernel take of one resource.
class ResourceModel {
public:
  virtual ~ResourceModel() = default;

  /// What `value` holds from its definition to its last use.
  virtual int64_t getSize(mlir::Value value) const = 0;
  /// Whether the results of `op` are its operands in another form, which then
  /// live as long.
  virtual bool isView(mlir::Operation *op) const = 0;
  /// Whether `op` runs for whole tiles at a time. If not, it merges with its
  /// neighbours, and the values between them never exist in full.
  virtual bool runsWhole(mlir::Operation *) const { return true; }
  /// What `op` takes only while it runs.
  virtual int64_t getScratch(mlir::Operation *) const { return 0; }
  /// Whether what the regions of `op` take from outside lives until its end.
  virtual bool livesThrough(mlir::Operation *op) const {
    return llvm::isa<mlir::LoopLikeOpInterface>(op);
  }
  /// Whether its op still holds this operand when it makes its results.
  virtual bool outlastsResults(mlir::OpOperand &) const { return false; }
  /// Whether the plan leaves its op no need of this operand.
  virtual bool isDropped(mlir::OpOperand &) const { return false; }
};

/// The most of the resource that is held at any point within `scope`, which is
/// a kernel or an op in one. Dead ops do not count.
int64_t findPeak(mlir::Operation *scope, const ResourceModel &model);

} // namespace kiln

#endif // KILN_ANALYSIS_RESOURCES_LIVENESS_H
