//===- Normalize.cpp - Reduces kernels to a small core --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace kiln::tt {
#define GEN_PASS_REGISTRATION
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln;

void tt::buildNormalizePipeline(OpPassManager &modulePM) {
  // A callee with several blocks could not be inlined into a loop.
  modulePM.addNestedPass<FuncOp>(createStructureControlFlowPass());
  modulePM.addPass(createInlineCallsPass());

  OpPassManager &kernelPM = modulePM.nest<FuncOp>();
  kernelPM.addPass(createCheckScalarRegionsPass());
  kernelPM.addPass(createLowerBlockAccessesPass());
  kernelPM.addPass(createDecomposeOpsPass());
  kernelPM.addPass(createCanonicalizerPass());
  kernelPM.addPass(createCarryScalarOffsetsPass());
  kernelPM.addPass(createCanonicalizerPass());
  kernelPM.addPass(createCSEPass());
}

void tt::registerTransforms() {
  registerTTPasses();
  PassPipelineRegistration<>("tt-normalize",
                             "Reduces tile kernels to the compiler's core ops",
                             buildNormalizePipeline);
}
