//===- Lowering.cpp - The passes that all back ends share -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Support/Reproducer.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"

using namespace mlir;
using namespace kiln;

void kiln::addLowering(OpPassManager &pm, std::unique_ptr<Pass> conversion) {
  pm.addPass(simt::createLegalizePass());
  pm.addPass(simt::createRerollLoopsPass());
  pm.addPass(simt::createLowerToBranchesPass());
  pm.addPass(simt::createScalarizePass());
  pm.addPass(simt::createSinkIntoBranchesPass());
  pm.addPass(std::move(conversion));
  pm.addPass(createReconcileUnrealizedCastsPass());
}

OwningOpRef<ModuleOp> kiln::copyModule(gpu::GPUModuleOp module) {
  OwningOpRef<ModuleOp> holder = ModuleOp::create(module.getLoc());
  gpu::GPUModuleOp copy = module.clone();
  holder->push_back(copy);
  simt::setChip(copy, *simt::getChip(module));
  return holder;
}

OwningOpRef<ModuleOp> kiln::lower(gpu::GPUModuleOp module,
                                  std::unique_ptr<Pass> conversion) {
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  addLowering(pm.nest<gpu::GPUModuleOp>(), std::move(conversion));
  return runPasses(pm, [&] { return copyModule(module); });
}
