//===- ReductionLoops.h - Loops that walk an axis ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A reduction loop steps by its tile's size along an axis, and the counter and
// the axis's coordinate matter only by their sum, the position. Each place in
// the tile then runs a loop of its own over some positions, and it does not
// matter which place takes which.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_REDUCTIONLOOPS_H
#define KILN_ANALYSIS_AXES_REDUCTIONLOOPS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/Axis.h"

namespace kiln {

/// Whether `block` only loads from global memory, and computes element by
/// element.
bool onlyReads(mlir::Block &block);

/// Whether `loop` counts up by `step` from a start that is not negative.
bool stepsBy(mlir::scf::ForOp loop, int64_t step,
             const AddressAnalysis &analysis);

/// The loops in which all accesses along `axis` are, in order, if each is a
/// reduction loop whose results are only reduced. Otherwise none.
llvm::SmallVector<mlir::scf::ForOp>
findReductionLoops(const Axis &axis, const AddressAnalysis &analysis,
                   const DependenceAnalysis &dependences);

/// Whether the loop would do the same with a tile `factor` times as large.
bool canWiden(mlir::scf::ForOp loop, uint64_t factor,
              const DependenceAnalysis &dependences);

/// The comparisons in `loop` that say whether a position is before its end.
llvm::SmallVector<mlir::Value> findEndTests(mlir::scf::ForOp loop,
                                            const Axis &axis,
                                            const AddressAnalysis &analysis);

/// Whether `carried` only gathers values for a reduction of the same kind.
bool isAccumulator(mlir::scf::ForOp loop, mlir::BlockArgument carried);

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_REDUCTIONLOOPS_H
