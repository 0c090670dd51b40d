//===- Rereads.h - Rows that several loops read -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_REREADS_H
#define KILN_ANALYSIS_AXES_REREADS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"

namespace kiln {

/// Loads that walk the same unchanged row, each in a loop of its own.
using Rereads = llvm::SmallVector<tt::LoadOp>;

llvm::SmallVector<Rereads> findRereads(tt::FuncOp kernel,
                                       const AddressAnalysis &analysis);

/// The loop whose body holds `load`, if any.
mlir::scf::ForOp getLoop(tt::LoadOp load);

/// The argument of the kernel at which the loop of `load` ends, if one is.
mlir::BlockArgument getLengthArgument(tt::LoadOp load);

/// The most positions that the loop of `load` visits, in whole tiles, if they
/// have a bound that an array can have.
std::optional<int64_t> getExtent(tt::LoadOp load,
                                 const AddressAnalysis &analysis);

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_REREADS_H
