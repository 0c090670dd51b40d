//===- Sweeps.h - Loops that walk a row -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A sweep is a loop that steps by its tile's size along an axis, and in which
// the counter and the axis's coordinate matter only by their sum, the position.
// Each place in the tile then runs a loop of its own over some positions, and
// it does not matter which place takes which.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SWEEPS_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SWEEPS_H

#include "Axis.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Whether `block` only loads from global memory, and computes element by
/// element.
bool onlyReads(mlir::Block &block);

/// Whether `loop` counts up by `step` from a start that is not negative.
bool stepsBy(mlir::scf::ForOp loop, int64_t step,
             const AddressAnalysis &analysis);

/// The loops in which all accesses along `axis` are, in order, if each is a
/// sweep whose results are only reduced. Otherwise none.
llvm::SmallVector<mlir::scf::ForOp>
findSweeps(const Axis &axis, const AddressAnalysis &analysis,
           const DependenceAnalysis &dependences);

/// Whether the sweep would do the same with a tile `factor` times as large.
bool canWiden(mlir::scf::ForOp sweep, uint64_t factor,
              const DependenceAnalysis &dependences);

/// The comparisons in `sweep` that say whether a position is before its end.
llvm::SmallVector<mlir::Value> findEndTests(mlir::scf::ForOp sweep,
                                            const Axis &axis,
                                            const AddressAnalysis &analysis);

/// Makes `sweep` start `shift` positions early and step by `width`, masking the
/// positions that it did not visit before. The axis must have been resized.
void retile(mlir::scf::ForOp sweep, const Axis &axis,
            llvm::ArrayRef<mlir::Value> endTests, mlir::Value shift,
            int64_t width);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SWEEPS_H
