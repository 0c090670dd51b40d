//===- SharedMemory.h - What a block's shared memory holds ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_RESOURCES_SHAREDMEMORY_H
#define KILN_ANALYSIS_RESOURCES_SHAREDMEMORY_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {

/// The shared memory that each of so many `blocks` on one compute unit can
/// have.
int64_t getSharedAllowance(const Chip &chip, unsigned blocks);

/// Whether each subgroup converts its own part of a tile through shared memory,
/// and so meets no other.
bool isPrivateExchange(const Chip &chip, const Layout &source,
                       const Layout &result);

/// The most shared memory that a layout conversion in `kernel` takes. A private
/// one takes more rounds in less, since they need no barrier of the block.
int64_t getExchangeBytes(tt::FuncOp kernel, const Layout &source,
                         const Layout &result, unsigned elementBytes);

/// The most shared memory that `scope` is likely to take at once, with what is
/// live around it. The kernel must have its layouts. The `pipelined` loads are
/// left out, with their tiles; so is all that the plan leaves to TMA.
int64_t estimateSharedBytes(mlir::Operation *scope,
                            llvm::ArrayRef<tile::AsyncLoadOp> pipelined = {});

} // namespace kiln

#endif // KILN_ANALYSIS_RESOURCES_SHAREDMEMORY_H
