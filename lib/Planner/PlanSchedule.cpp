//===- PlanSchedule.cpp - Transfers, stages and warp specialisation -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockLoads.h"
#include "LaunchBounds.h"
#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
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

/// Whether the threads of `loop` take longer over their floats than its MMAs
/// do.
static bool isBoundByThreads(scf::ForOp loop) {
  int64_t products = 0, operations = 0;
  for (Operation &op : loop.getOps()) {
    if (auto mma = dyn_cast<MmaOp>(op))
      products += countElements(mma) * mma.getDepth();
    else if (isa<tt::ReduceOp>(op))
      operations += countElements(op.getOperand(0));
    else if (op.hasTrait<OpTrait::Elementwise>() && op.getNumResults() == 1 &&
             isa<FloatType>(getElementTypeOrSelf(op.getResult(0))))
      operations += countElements(op.getResult(0));
  }
  return operations * tuning::producers::productsPerOperation > products;
}

/// Why a second block hides more than the `specialized` block's overlap does,
/// if it does. Each loop fills and drains that overlap anew.
static StringRef findCaseForSecondBlock(tt::FuncOp kernel,
                                        tt::FuncOp specialized) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (hasSeveralMmas(loop))
      loops.push_back(loop);
  });
  Plan plan = getPlan(kernel);
  if (loops.empty() || plan.transfer ||
      plan.blocks <= getPlan(specialized).blocks)
    return {};
  return loops.size() > 1 ? "with several loops"
         : isBoundByThreads(loops.front())
             ? "with so much work between the dots"
             : "";
}

/// Plans `kernel`, and gives it a warp-specialised variant if that is better.
static void planWithTMA(tt::FuncOp kernel, SymbolTable &symbols) {
  tt::FuncOp variant = kernel.clone();
  insertVariant(variant, kernel, "_tma", /*guard=*/1, symbols);
  LogicalResult specialized = planWarpSpecialization(variant, kernel);
  planPipelines(kernel);
  if (failed(specialized))
    return symbols.erase(variant);
  if (StringRef cause = findCaseForSecondBlock(kernel, variant);
      !cause.empty()) {
    addRemark(findFirstDot(kernel), "has no warp-specialised variant: " +
                                        cause + ", a second block gains more");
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
      keepBlocksResident(kernel);
      planMulticast(kernel, symbols);
    }
  }
};
} // namespace
