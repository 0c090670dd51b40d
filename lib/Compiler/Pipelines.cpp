//===- Pipelines.cpp - The passes between levels --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Pipelines.h"

#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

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
                                 unsigned numStages, bool cooperative) {
  pm.addPass(tile::createPlanResidencyPass(
      {.cooperative = cooperative, .plainABI = plainABI}));
  pm.addPass(tile::createSpecializeDescriptorsPass({.plainABI = plainABI}));
  OpPassManager &general = pm.nest<tt::FuncOp>();
  general.addPass(tile::createFitScaledDotsPass());
  tile::buildSimplifyPipeline(general);
  if (!plainABI)
    pm.addPass(tile::createSpecializePass());

  OpPassManager &variants = pm.nest<tt::FuncOp>();
  variants.addPass(tile::createRollAxesPass());
  variants.addPass(tile::createStageRowsPass());
  variants.addPass(tile::createShapeRowsPass());
  variants.addPass(createCSEPass());
  variants.addPass(tile::createSplitInteriorPass());
  variants.addPass(tile::createSimplifyIndicesPass());
  variants.addPass(tile::createUseMatrixUnitsPass());
  variants.addPass(tile::createExpandThroughSharedPass());
  addCleanup(variants);
  variants.addPass(tile::createChooseSubgroupsPass());
  variants.addPass(tile::createUnrollLoadsPass());
  variants.addPass(tile::createAssignLayoutsPass());
  variants.addPass(createCSEPass());
  if (!plainABI)
    pm.addPass(tile::createUseCopyEnginePass({.stages = numStages}));

  OpPassManager &scheduled = pm.nest<tt::FuncOp>();
  scheduled.addPass(tile::createPipelineLoopsPass({.stages = numStages}));
  scheduled.addPass(tile::createOrderAccessesPass());
  scheduled.addPass(tile::createReportPass());
  pm.addPass(tile::createAllowFusionPass());
}

void kiln::buildTileToGPUPipeline(OpPassManager &pm, bool plainABI) {
  pm.addPass(createConvertTileToGPUPass({.plainABI = plainABI}));
  pm.addNestedPass<gpu::GPUModuleOp>(createCSEPass());
}

void kiln::buildFinishGPUPipeline(OpPassManager &pm, bool allowFma,
                                  bool allowFtz) {
  OpPassManager &module = pm.nest<gpu::GPUModuleOp>();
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
  PassPipelineRegistration<>(
      "finish-gpu", "Settle the arithmetic, reductions and shared memory",
      [](OpPassManager &pm) { buildFinishGPUPipeline(pm); });
}
