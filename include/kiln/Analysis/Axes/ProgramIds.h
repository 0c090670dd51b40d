//===- ProgramIds.h - The coordinates in a program id -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels number their tiles with one id, and divide it to get a row and a
// column, or a batch and a head. Each of those is an axis of the iteration
// space.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_PROGRAMIDS_H
#define KILN_ANALYSIS_AXES_PROGRAMIDS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Bundle/Expr.h"

namespace kiln {

/// A program id, or a number that a kernel takes out of one. Over a launch, it
/// has each value from zero to below `extent` equally often.
struct IdPart {
  /// Takes `id`, which has `extent` values, apart as far as the kernel does.
  static IdPart find(mlir::Value id, const Expr &extent,
                     const AddressAnalysis &analysis);

  /// The integers that hold it; none if the kernel does not compute it.
  llvm::SmallVector<mlir::Value, 2> values;
  Expr extent;

  /// None, or the remainder and the quotient of a division.
  std::vector<IdPart> digits = {};
  /// If set, the digits are a row and a column instead. The part then runs down
  /// so many rows, in one column after another, before it takes the next rows.
  int64_t band = 0;
  /// The launches in which the kernel computes the digits like that.
  Expr condition = 1;
};

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_PROGRAMIDS_H
