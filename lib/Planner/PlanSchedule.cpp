//===- PlanSchedule.cpp - Transfers, stages and warp specialisation -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"
#include "Variants.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Planner/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANSCHEDULEPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

static bool mayUseTMA(tt::FuncOp kernel) {
  return simt::getChip(kernel)->hasTMA &&
         getPlan(kernel).transfer.value_or(Transfer::TMA) == Transfer::TMA &&
         kernel.walk([](MmaOp) { return WalkResult::interrupt(); })
             .wasInterrupted();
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
      // TMA builds on the variants that assume the most: the coarsened ones,
      // and the first after them.
      Plan plan = getPlan(kernel);
      if ((plan.coarsen || seen.insert(simt::getKernelOf(kernel)).second) &&
          !plainABI && mayUseTMA(kernel)) {
        tt::FuncOp variant = kernel.clone();
        insertVariant(variant, kernel, "_tma", /*guard=*/1, symbols);
        if (failed(planWarpSpecialization(variant, kernel))) {
          symbols.erase(variant);
        } else {
          planPipelines(variant);
          // Few launches are left for it, and the source's tile serves those.
          if ((plan.coarsen || plan.widenDots) && simt::hasFallback(kernel)) {
            symbols.erase(kernel);
            continue;
          }
        }
      }
      planPipelines(kernel);
    }
  }
};
} // namespace
