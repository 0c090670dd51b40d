//===- LaunchBounds.cpp - The registers that ptxas may spend --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LaunchBounds.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::bounds;

static bool isUnbounded(tt::FuncOp kernel) {
  Plan plan = getPlan(kernel);
  return simt::getChip(kernel)->hasAsyncCopy && !plan.blocks && !plan.alone &&
         getRequiredBlocks(kernel) == 1;
}

/// Whether a launch is unlikely to have many programs for each compute unit,
/// since `loop` takes one down its columns, or through the rows of one channel.
static bool impliesFewPrograms(scf::ForOp loop, Partition partition,
                               const AddressAnalysis &analysis) {
  bool wraps = false, takesElements = false;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>()) {
    if (countElements(load) < partition.threads())
      continue;
    Access access(load.getPtr(), analysis);
    wraps |= getShape(load).back() == countElements(load) &&
             access.address.irregular && !access.getRun().empty();
    takesElements |= isNarrow(load, analysis);
  }
  if (wraps)
    return !getOpPlan(loop).pipeline;
  // So many narrow loads are in flight anyway.
  return getOpPlan(loop).unroll && !takesElements &&
         walksDownColumns(loop, analysis);
}

void planner::keepLoadsInFlight(tt::FuncOp kernel, Partition partition,
                                const AddressAnalysis &analysis) {
  auto loops = kernel.getOps<scf::ForOp>();
  auto gains = [&](scf::ForOp loop) {
    return impliesFewPrograms(loop, partition, analysis);
  };
  if (isUnbounded(kernel) && !loops.empty() && !findFirstDot(kernel) &&
      llvm::all_of(loops, gains) &&
      estimateRegisters(kernel, partition.subgroups) <=
          getRegisterLimit(*simt::getChip(kernel), smallGridWarps))
    setInPlan(kernel, &Plan::blocks,
              std::max(smallGridWarps / partition.subgroups, 1U));
}

/// Whether `load` is in a loop whose addresses and passing operands, which the
/// estimate leaves out, take much of what its accumulators leave.
static bool hidesRegisters(AsyncLoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  return loop && (getOpPlan(load).transfer == Transfer::Registers ||
                  (llvm::hasSingleElement(loop.getOps<MmaOp>()) &&
                   !movesSharedTiles(loop)));
}

void planner::keepBlocksResident(tt::FuncOp kernel) {
  if (!isUnbounded(kernel) || containsOp<AsyncLoadOp>(kernel, hidesRegisters))
    return;
  unsigned warps = *getPlan(kernel).warps,
           registers = estimateRegisters(kernel, warps);
  for (Tier tier :
       findFirstDot(kernel) ? ArrayRef(withDots) : ArrayRef(withoutDots)) {
    unsigned blocks = tier.warps / warps;
    if (blocks > 1 && registers >= tier.leastRegisters &&
        registers + tier.spareRegisters <=
            getRegisterLimit(*simt::getChip(kernel), tier.warps) &&
        estimateSharedBytes(kernel) <= getSharedBudget(kernel, blocks))
      return setInPlan(kernel, &Plan::blocks, blocks);
  }
}
