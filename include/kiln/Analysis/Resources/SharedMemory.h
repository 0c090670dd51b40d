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

/// The most shared memory that `scope` is likely to take at once, with what is
/// live around it. The kernel must have its layouts. The `pipelined` loads are
/// left out, with their tiles; so is all that the plan leaves to TMA.
int64_t estimateSharedBytes(mlir::Operation *scope,
                            llvm::ArrayRef<tile::AsyncLoadOp> pipelined = {});

} // namespace kiln

#endif // KILN_ANALYSIS_RESOURCES_SHAREDMEMORY_H
