//===- Pipelines.cpp - The passes between dialects ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Pipelines.h"

#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Planner/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace kiln;
using namespace mlir;

static void addCleanup(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

void kiln::buildTTToTilePipeline(OpPassManager &pm, bool plainABI,
                                 bool cooperative) {
  pm.addPass(planner::createPlanResidencyPass(
      {.cooperative = cooperative, .plainABI = plainABI}));
  pm.addPass(planner::createSpecializeDescriptorsPass({.plainABI = plainABI}));
  OpPassManager &general = pm.nest<tt::FuncOp>();
  general.addPass(tile::createFitScaledDotsPass());
  tile::buildSimplifyPipeline(general);
  if (!plainABI)
    pm.addPass(planner::createPlanVariantsPass());

  OpPassManager &variants = pm.nest<tt::FuncOp>();
  variants.addPass(tile::createScalarizePagesPass());
  variants.addPass(createLoopInvariantCodeMotionPass());
  variants.addPass(tile::createIsolateAxesPass());
  variants.addPass(planner::createPlanBlockPass());
  variants.addPass(tile::createSplitDotsPass());
  variants.addPass(tile::createStripMinePass());
  variants.addPass(tile::createPromoteRowsPass());
  variants.addPass(tile::createIsolateAxesPass());
  variants.addPass(tile::createAlignRowsPass());
  variants.addPass(createCSEPass());
  variants.addPass(tile::createUseTensorCoresPass());

  variants.addPass(planner::createPlanLoopsPass());
  variants.addPass(tile::createPreloadLoopsPass());
  variants.addPass(tile::createHoistReleasesPass());
  variants.addPass(tile::createAdvanceLoadsPass());
  variants.addPass(tile::createStageLoadsPass());
  variants.addPass(tile::createVersionBoundariesPass());
  variants.addPass(tile::createSimplifyIndicesPass());
  variants.addPass(tile::createExpandThroughSharedPass());
  variants.addPass(tile::createExpandAllGathersPass());
  addCleanup(variants);
  variants.addPass(tile::createUnrollLoopsPass());
  variants.addPass(tile::createAssignLayoutsPass());
  variants.addPass(tile::createRematerializeTilesPass());
  variants.addPass(tile::createDeferSumsPass());
  variants.addPass(createCSEPass());

  pm.addPass(planner::createPlanSchedulePass({.plainABI = plainABI}));
  OpPassManager &scheduled = pm.nest<tt::FuncOp>();
  scheduled.addPass(tile::createUseTMAPass());
  scheduled.addPass(tile::createUseBlockLoadsPass());
  scheduled.addPass(tile::createLoadThroughRegistersPass());
  scheduled.addPass(tile::createOrderProgramsPass());
  scheduled.addPass(tile::createMakePersistentPass());
  scheduled.addPass(tile::createDecoupleMmasPass());
  scheduled.addPass(tile::createSpecializeWarpsPass());
  scheduled.addPass(tile::createUnrollLoopsPass());
  scheduled.addPass(tile::createPipelineLoopsPass());
  scheduled.addPass(tile::createWaitForTilesPass());
  scheduled.addPass(tile::createOrderAccessesPass());
  scheduled.addPass(tile::createDetachMmasPass());
  scheduled.addPass(tile::createUseTensorMemoryPass());
  scheduled.addPass(planner::createReportPass());
  pm.addPass(tile::createAllowFusionPass());
}

void kiln::buildTileToGPUPipeline(OpPassManager &pm, bool plainABI) {
  pm.addPass(createConvertTileToGPUPass({.plainABI = plainABI}));
  pm.addNestedPass<gpu::GPUModuleOp>(createCSEPass());
}

void kiln::buildGPUToSIMTPipeline(OpPassManager &pm) {
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>().nest<gpu::GPUFuncOp>();
  kernels.addPass(simt::createLowerVectorsPass());
  kernels.addPass(simt::createLowerSubgroupMMAPass());
  kernels.addPass(simt::createLowerSubgroupOpsPass());
  kernels.addPass(simt::createLowerMemRefsPass());
  kernels.addPass(simt::createLowerAffinePass());
}

void kiln::buildFinishGPUPipeline(OpPassManager &pm, bool allowFma,
                                  bool allowFtz) {
  OpPassManager &module = pm.nest<gpu::GPUModuleOp>();
  module.addNestedPass<gpu::GPUFuncOp>(simt::createExpandArgumentsPass());
  module.addPass(simt::createApproximateMathPass({.ftz = allowFtz}));
  if (allowFma)
    module.addPass(simt::createFuseMultiplyAddPass());
  module.addPass(simt::createExpandReductionsPass());
  module.addPass(simt::createAllocateSharedPass());
  module.addNestedPass<gpu::GPUFuncOp>(simt::createConfineBarriersPass());
  module.addPass(simt::createGuardResidencyPass());
}

void kiln::registerPipelines() {
  PassPipelineRegistration<>(
      "tt-to-tile", "Give tiles their layouts",
      [](OpPassManager &pm) { buildTTToTilePipeline(pm); });
  PassPipelineRegistration<>(
      "tile-to-gpu", "Distribute tiles over threads",
      [](OpPassManager &pm) { buildTileToGPUPipeline(pm); });
  PassPipelineRegistration<>("gpu-to-simt",
                             "Lower upstream's ops to those of SIMT IR",
                             buildGPUToSIMTPipeline);
  PassPipelineRegistration<>(
      "finish-gpu", "Settle the arithmetic, reductions and shared memory",
      [](OpPassManager &pm) { buildFinishGPUPipeline(pm); });
}
