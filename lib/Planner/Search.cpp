//===- Search.cpp - The plans that tuning tries ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Planner/Search.h"
#include "Tuning.h"
#include "kiln/Analysis/Dependence/Waiting.h"
#include "kiln/Analysis/Dots.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

SmallVector<Plan, 0> planner::proposePlans(tt::FuncOp kernel, const Chip &chip,
                                           const Plan &given, unsigned warps,
                                           bool mustBeResident) {
  using namespace tuning::search;
  SmallVector<Plan, 0> plans;
  auto propose = [&](auto field, auto value) {
    if (!(given.*field))
      plans.emplace_back().*field = value;
  };

  // A larger block could starve programs that wait for each other.
  bool waits = mustBeResident || findSpinLoop(kernel);
  unsigned most =
      std::min(warps * warpsReach, chip.maxBlockThreads / chip.subgroupSize);
  for (unsigned count = llvm::bit_ceil(warps / warpsReach);
       !waits && count <= most; count *= 2)
    propose(&Plan::warps, count);

  for (unsigned programs = 1; !waits && programs <= mostPrograms; programs *= 2)
    propose(&Plan::coarsen, programs);

  auto stopInLoop = [](Operation *op) -> WalkResult {
    return success(!isDot(op) || !op->getParentOfType<LoopLikeOpInterface>());
  };
  if (!kernel.walk(stopInLoop).wasInterrupted())
    return plans;
  for (unsigned stages = 1; stages <= mostStages; ++stages)
    propose(&Plan::stages, stages);
  if (chip.hasTMA) {
    propose(&Plan::transfer, Transfer::Async);
    propose(&Plan::transfer, Transfer::TMA);
  }
  propose(&Plan::widenDots, 1);
  propose(&Plan::stageLoads, false);
  propose(&Plan::prefetchLoads, false);
  for (unsigned blocks = 1; !waits && blocks <= tuning::producers::mostBlocks;
       ++blocks)
    propose(&Plan::blocks, blocks);
  return plans;
}
