//===- DirectLoads.h - Loads straight into shared memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DIRECTLOADS_H
#define KILN_ANALYSIS_DIRECTLOADS_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {
class AddressAnalysis;

/// The layout that the pointers of `load` must have for the chip's direct loads
/// to make it; nothing if they cannot.
///
/// The lanes fill consecutive bytes, so they go through the shared tile as if
/// it had no swizzle. Each makes up for that by reading what another lane
/// points to. No lane can fall back on narrower loads, so its vector must be
/// known to be whole.
std::optional<Layout> getDirectLoadLayout(tile::AsyncLoadOp load,
                                          const AddressAnalysis &analysis);

/// Whether its pointers have that layout.
bool isDirectLoad(tile::AsyncLoadOp load, const AddressAnalysis &analysis);

} // namespace kiln

#endif // KILN_ANALYSIS_DIRECTLOADS_H
