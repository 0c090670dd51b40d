//===- Axis.h - A dimension that tiles share --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_AXIS_H
#define KILN_ANALYSIS_AXES_AXIS_H

#include "kiln/Analysis/Dependence/Dependence.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace kiln {

/// A dimension that tiles share, and that meets only elementwise ops, memory
/// accesses and reductions. Nothing but its `tt.make_range`s can tell its
/// coordinates apart, so they can be renumbered there.
class Axis {
public:
  /// The axis of `range`, unless some op depends on the order along it. With
  /// `allowScans` it may meet scans too, and then cannot be renumbered.
  static std::optional<Axis> find(tt::MakeRangeOp range,
                                  bool allowScans = false);

  int64_t getSize() const { return size; }
  bool contains(mlir::Value tile) const { return dimensions.contains(tile); }
  /// The ops that read or write a tile with the axis, other than control flow.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops.getArrayRef(); }
  llvm::SmallVector<tt::MakeRangeOp> getRanges() const;

  /// The axis's bits in the index of `tile`.
  IndexBits getBits(mlir::Value tile) const;
  bool isReducedBy(mlir::Operation *op) const;
  bool isScannedBy(mlir::Operation *op) const;
  /// Whether all other dimensions of its tiles have size one.
  bool isAlone() const;
  /// Whether a loop carries, or a branch yields, one of its tiles.
  bool crossesControlFlow() const;

  /// Whether both accesses lie along the axis, and the elements that they order
  /// have the same coordinate.
  bool keepsPlace(const Dependence &dependence) const;

protected:
  int64_t size = 0;
  llvm::MapVector<mlir::Value, unsigned> dimensions;
  llvm::SetVector<mlir::Operation *> ops;

private:
  bool reach(mlir::Value tile, unsigned dimension);
  bool cross(mlir::Operation *op, mlir::Value tile, unsigned dimension);
};

/// Calls `visit` for each axis of `kernel`. It may change the kernel, if it
/// erases no `tt.make_range`.
void forEachAxis(tt::FuncOp kernel, llvm::function_ref<void(Axis)> visit);

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_AXIS_H
