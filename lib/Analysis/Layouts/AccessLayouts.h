//===- AccessLayouts.h - The layouts that suit memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Costs are rough counts of the instructions that one thread issues, with a
// memory transaction counted as one more.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_ANALYSIS_LAYOUTS_ACCESSLAYOUTS_H
#define KILN_LIB_ANALYSIS_LAYOUTS_ACCESSLAYOUTS_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// The layout in which `op` makes `access` with the fewest transactions.
Layout getCoalescedLayout(mlir::Operation *op, const Access &access,
                          const AddressAnalysis &analysis, Partition partition);

/// A layout in which `access` covers whole cache lines, and each subgroup has
/// the elements that it has in `held`. Nothing if those are no whole lines.
std::optional<Layout> coalesceWithinSubgroups(const Access &access,
                                              const Layout &held,
                                              const Chip &chip);

/// What one run of `op` costs in `layout`. It `isRepeated` if it is in a loop.
uint64_t getAccessCost(mlir::Operation *op, const Access &access,
                       const Layout &layout, bool isRepeated);

/// The shared tile that `op` reads or writes, if it does.
SharedType getSharedTile(mlir::Operation *op);

/// The layout in which threads read or write a `tile` in the widest vectors.
Layout getCoalescedLayout(SharedType tile, const Chip &chip,
                          Partition partition);

/// What it costs to read or write a `tile` in `layout`.
uint64_t getAccessCost(SharedType tile, const Chip &chip, const Layout &layout);

} // namespace kiln::tile

#endif // KILN_LIB_ANALYSIS_LAYOUTS_ACCESSLAYOUTS_H
