//===- Rows.h - The accesses that run along an axis -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_ROWS_H
#define KILN_ANALYSIS_AXES_ROWS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/Axis.h"
#include "kiln/Chip/Chip.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln {

/// The loads and stores of neighbouring elements along an axis, and the ways to
/// align them by renumbering it.
class Rows {
public:
  struct Stream {
    mlir::Operation *op;
    Access access;
    /// In elements, modulo the vector length. Unset if rows differ in it.
    std::optional<Polynomial> misalignment = {};
  };

  Rows(const Axis &axis, const AddressAnalysis &analysis, const Chip &chip);

  llvm::ArrayRef<Stream> getStreams() const { return streams; }
  /// The elements in the widest access of the narrowest stream.
  int64_t getVectorLength() const { return vectorLength; }

  /// The stream to align the axis for: one whose misalignment most of the
  /// traffic shares, as the plan's priorities weigh it. Null if most is aligned
  /// already.
  const Stream *findLeader() const;

  /// The comparisons that end the row, all with one bound, if the plan asks to
  /// peel its head and tail for `leader` and that can be done.
  llvm::SmallVector<mlir::arith::CmpIOp>
  findPeeledTests(const Stream &leader) const;

  /// Whether a rotation would widen global accesses, and misalign none that is
  /// aligned.
  bool gainsByRotation() const;

private:
  const Axis &axis;
  const Chip &chip;
  llvm::SmallVector<Stream, 0> streams;
  int64_t vectorLength = 1;
};

/// The scalar or the constant that fills `tile`, or null.
mlir::OpFoldResult getFilling(mlir::Value tile);

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_ROWS_H
