//===- Mbarriers.h - Rings of mbarriers -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_MBARRIERS_H
#define KILN_LIB_CONVERSION_TILETOGPU_MBARRIERS_H

#include "Patterns.h"

namespace kiln {

inline constexpr int64_t mbarrierBytes = 8;

mlir::Value isEqual(mlir::Value value, int64_t constant, ThreadBuilder &b);
mlir::Value isFirstLane(ThreadBuilder &b);
/// A branch on this is known to keep the subgroup together.
mlir::Value isInSubgroup(unsigned number, ThreadBuilder &b);
mlir::Value getElementAt(mlir::Value array, mlir::Value index, int64_t bytes,
                         ThreadBuilder &b);

/// An array of barriers, each with its count of `arrivals`.
mlir::Value createBarriers(llvm::ArrayRef<unsigned> arrivals, ThreadBuilder &b);

/// Arrives once for the subgroup, whose lanes have all done their part. It
/// does so in each of the cluster's first `blocks`, if those are several.
void arriveTogether(mlir::Value barrier, ThreadBuilder &b, unsigned blocks = 1);

/// Goes on building for the one lane of the subgroup that issues its tcgen05
/// instructions, or its TMA loads.
void enterElectedLane(ThreadBuilder &b);

/// Arrives once the MMAs that this lane has issued have finished.
void arriveAfterMmas(mlir::Value barrier, ThreadBuilder &b);

/// A thread's position in a ring: a stage, and the parity of its phase. It is a
/// variable, which LLVM keeps in registers.
struct Cursor {
  static mlir::Value create(ThreadBuilder &b, mlir::Value parity);

  Cursor(mlir::Value variable, ThreadBuilder &b);
  /// Reads `variable`, and moves it on.
  Cursor(mlir::Value variable, unsigned stages, ThreadBuilder &b);

  /// Sets another `variable` to this stage.
  void copyTo(mlir::Value variable, ThreadBuilder &b) const;

  mlir::Value stage, parity;
};

/// A cast that makes one converted value for `handle` of its `fields`.
Values bundle(mlir::Value handle, mlir::ValueRange fields, ThreadBuilder &b);
mlir::ValueRange unbundle(mlir::Value converted);

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_MBARRIERS_H
