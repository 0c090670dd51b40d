//===- Schedule.h - Which loads run how early -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_SCHEDULE_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_SCHEDULE_H

#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::tile {

/// Loads that run together, some iterations ahead of their users.
struct Prefetch {
  llvm::SmallVector<mlir::Operation *> loads;
  AddressSlice addresses;
  unsigned distance = 1;
  /// The MMA whose time hides theirs. If null, they start with the iteration.
  MmaOp beside = nullptr;
  /// The loads that give them their addresses, one iteration earlier still.
  std::unique_ptr<Prefetch> indices = nullptr;
};

/// The stages of a loop's loads: as many as their plans ask for, and their
/// dependences allow.
struct Schedule {
  static Schedule find(mlir::scf::ForOp loop,
                       const DependenceAnalysis &dependences);

  /// Into multi-buffered shared tiles.
  std::optional<Prefetch> toShared;
  /// Into registers.
  std::vector<Prefetch> toRegisters;
};

/// Rewrites `loop` so that it keeps to `schedule`.
void expand(mlir::scf::ForOp loop, const Schedule &schedule);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_SCHEDULING_SCHEDULE_H
