//===- AddressSlice.h - What a loop needs to load ahead ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DEPENDENCE_ADDRESSSLICE_H
#define KILN_ANALYSIS_DEPENDENCE_ADDRESSSLICE_H

#include "kiln/Analysis/Dependence/Dependence.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

/// The part of a loop's body that the addresses and masks of some loads depend
/// on. A copy of it can run ahead of the rest.
struct AddressSlice {
  /// Fails unless the `loads` in the body of `loop`, and all that they depend
  /// on, may run an iteration early. The slice ends at the `given` ops.
  static std::optional<AddressSlice>
  find(mlir::scf::ForOp loop, llvm::ArrayRef<mlir::Operation *> loads,
       const DependenceAnalysis &dependences,
       llvm::ArrayRef<mlir::Operation *> given = {});

  bool contains(mlir::Operation *op) const {
    return llvm::is_contained(ops, op);
  }

  /// In the order of the body.
  llvm::SmallVector<mlir::Operation *> ops;
  /// The positions of the carried values that it needs.
  llvm::SmallVector<unsigned> carried;
  /// How many iterations early it may run.
  uint64_t reach = UINT64_MAX;
  /// It follows a store before the loop, perhaps only by way of an atomic in
  /// the loop, which it would overtake.
  bool followsStore = false;
};

} // namespace kiln

#endif // KILN_ANALYSIS_DEPENDENCE_ADDRESSSLICE_H
