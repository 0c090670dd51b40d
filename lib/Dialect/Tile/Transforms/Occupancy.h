//===- Occupancy.h - Blocks to a compute unit -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_OCCUPANCY_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_OCCUPANCY_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// A queue, and whether a loop goes through its tiles quickly.
struct PlannedQueue {
  PipelineOp op;
  bool isStreaming;
};

/// Registers for each thread.
struct RegisterSplit {
  unsigned atEntry, feeder, worker;
};

struct Occupancy {
  unsigned blocks;
  RegisterSplit registers;
  /// The workers have room for a product's operands beside another's sums.
  bool canOverlap;
  /// There is so little to copy that more blocks, without feeders, do better if
  /// the launch has programs enough for them.
  bool prefersMoreBlocks;
};

/// Decides how many blocks share a compute unit, and gives `kernel` its feeders
/// and the `queues` their stages. Fails if a block does not fit.
std::optional<Occupancy> chooseOccupancy(tt::FuncOp kernel, unsigned teamSize,
                                         llvm::ArrayRef<PlannedQueue> queues,
                                         std::optional<unsigned> mostStages);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_OCCUPANCY_H
