//===- Simplify.cpp - The passes that come before the planner -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void kiln::tile::buildSimplifyPipeline(OpPassManager &kernels) {
  kernels.addPass(createUpliftWhileLoopsPass());
  kernels.addPass(createNestFlattenedLoopsPass());
  kernels.addPass(createStepCountedLoopsPass());
  kernels.addPass(createFoldBoundsPass());
  kernels.addPass(createConvertSmallIntegersPass());
  kernels.addPass(createScalarizePagesPass());
  kernels.addPass(createRecognizeExtremesPass());
  kernels.addPass(createWidenAccumulatorsPass());
  kernels.addPass(createPredicateLoadsPass());
  kernels.addPass(createLoopInvariantCodeMotionPass());
  kernels.addPass(createCanonicalizerPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(createForwardLoadsPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(createFlushSmallTermsPass());
}
