//===- LaunchBounds.h - The registers that ptxas may spend ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Without launch bounds, ptxas guesses how many blocks will share a compute
// unit. These correct its guess either way, for plans that have none yet.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_LAUNCHBOUNDS_H
#define KILN_LIB_PLANNER_LAUNCHBOUNDS_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln::planner {

/// For a short kernel it aims at a full unit, and saves registers by waiting
/// for each load of a loop before it starts the next. Only a large grid makes
/// up for that. The loops must have their plans.
void keepLoadsInFlight(tt::FuncOp kernel, Partition partition,
                       const AddressAnalysis &analysis);

/// For a long one it spends them on overlap, and a few too many cost a block.
/// The tiles must have their layouts.
void keepBlocksResident(tt::FuncOp kernel);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_LAUNCHBOUNDS_H
