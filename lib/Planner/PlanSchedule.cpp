//===- PlanSchedule.cpp - Transfers, stages and warp specialisation -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Block.h"
#include "BlockLoads.h"
#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Planner/Passes.h"
#include "kiln/Support/Walk.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANSCHEDULEPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// Whether a producer would have to load after a barrier of its cluster. It
/// takes no part in those, and holds them up until it ends.
static bool loadsAfterBarrier(tt::FuncOp kernel) {
  auto ops = llvm::make_pointer_range(kernel.front());
  auto barrier = llvm::find_if(ops, [](Operation *op) {
    return containsOp<simt::ClusterBarrierOp>(op);
  });
  return std::any_of(barrier, ops.end(),
                     [](Operation *op) { return containsOp<AsyncLoadOp>(op); });
}

static bool mayUseTMA(tt::FuncOp kernel) {
  return simt::getChip(kernel)->hasTMA && !loadsAfterBarrier(kernel) &&
         getPlan(kernel).transfer.value_or(Transfer::TMA) == Transfer::TMA &&
         containsOp<MmaOp>(kernel);
}

static bool hasSeveralMmas(scf::ForOp loop) {
  return llvm::hasNItemsOrMore(loop.getOps<MmaOp>(), 2);
}

/// Whether common launches fail the guard of a re-tiled `kernel`. A widened
/// matmul takes any length, unless it is for small grids.
static bool isForSomeSizes(tt::FuncOp kernel) {
  Plan plan = getPlan(kernel);
  auto onlyAddsUp = [](scf::ForOp loop) {
    return !loop.getOps<MmaOp>().empty() && !countStoredBytes(loop);
  };
  return plan.coarsen ||
         (plan.alone &&
          llvm::any_of(kernel.getOps<scf::ForOp>(), onlyAddsUp)) ||
         (plan.widenDots && containsOp<scf::ForOp>(kernel, hasSeveralMmas));
}

/// Each loop of a warp-specialised block fills and drains its overlap anew.
/// With several, a second block hides more than the overlap does.
static bool prefersSecondBlock(tt::FuncOp kernel, tt::FuncOp specialized) {
  unsigned loops = 0;
  kernel.walk([&](scf::ForOp loop) { loops += hasSeveralMmas(loop); });
  Plan plan = getPlan(kernel);
  return loops > 1 && !plan.transfer &&
         plan.blocks > getPlan(specialized).blocks;
}

/// Plans `kernel`, and gives it a warp-specialised variant if that is better.
static void planWithTMA(tt::FuncOp kernel, SymbolTable &symbols) {
  tt::FuncOp variant = kernel.clone();
  insertVariant(variant, kernel, "_tma", /*guard=*/1, symbols);
  LogicalResult specialized = planWarpSpecialization(variant, kernel);
  planPipelines(kernel);
  if (failed(specialized))
    return symbols.erase(variant);
  if (prefersSecondBlock(kernel, variant)) {
    addRemark(findFirstDot(kernel), "has no warp-specialised variant: with "
                                    "several loops, a second block gains more");
    return symbols.erase(variant);
  }
  // Its producer runs ahead anyway.
  variant.walk([](PrefetchOp prefetch) { prefetch.erase(); });
  planPipelines(variant);
  // Few launches are left for a re-tiled kernel. The source's tile serves
  // those.
  if (Plan plan = getPlan(kernel);
      (plan.coarsen || plan.widenDots || plan.alone) &&
      simt::hasFallback(kernel))
    symbols.erase(kernel);
}

namespace {
struct PlanSchedule : planner::impl::PlanSchedulePassBase<PlanSchedule> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    DenseSet<Attribute> seen;
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      if (getPlan(kernel).transfer == Transfer::Blocks) {
        if (failed(planBlockLoads(kernel)))
          symbols.erase(kernel);
        continue;
      }
      // TMA builds on the variants that assume the most: those for some sizes,
      // and the first after them.
      bool assumesMost = isForSomeSizes(kernel) ||
                         (!getPlan(kernel).alone &&
                          seen.insert(simt::getKernelOf(kernel)).second);
      if (assumesMost && !plainABI && mayUseTMA(kernel))
        planWithTMA(kernel, symbols);
      else
        planPipelines(kernel);
    }
    for (tt::FuncOp kernel : module.getOps<tt::FuncOp>()) {
      planProgramOrder(kernel);
      planLaunchBounds(kernel);
      planMulticast(kernel, symbols);
    }
  }
};
} // namespace
