//===- Backend.cpp - From level 3 to a chip's code ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/Backend.h"

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Target/NVPTX/NVPTX.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace kiln;

StringRef kiln::stringifyOutputKind(OutputKind kind) {
  switch (kind) {
  case OutputKind::LLVM:
    return "llvm";
  case OutputKind::PTX:
    return "ptx";
  case OutputKind::Cubin:
    return "cubin";
  }
  llvm_unreachable("unknown output kind");
}

void kiln::registerBackendDialects(DialectRegistry &registry) {
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

static void addLowering(OpPassManager &pm, std::unique_ptr<Pass> conversion) {
  pm.addPass(simt::createLegalizePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(simt::createScalarizePass());
  pm.addPass(std::move(conversion));
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void kiln::buildLowerToNVVMPipeline(OpPassManager &pm) {
  addLowering(pm, createConvertSIMTToNVVMPass());
}

void kiln::registerBackendPasses() {
  registerSIMTToNVVMPasses();
  PassPipelineRegistration<>(
      "simt-lower-to-nvvm", "Lower level 3 to the LLVM dialect, for NVIDIA",
      [](OpPassManager &pm) {
        bool isNested = pm.getOpName() == gpu::GPUModuleOp::getOperationName();
        buildLowerToNVVMPipeline(isNested ? pm : pm.nest<gpu::GPUModuleOp>());
      });
}

/// Lowers a copy of `module`, and has `generate` make code of it.
template <typename Output>
static FailureOr<Output>
compile(gpu::GPUModuleOp module,
        function_ref<llvm::Expected<Output>(const nvptx::Source &)> generate) {
  const Chip *chip = simt::requireChip(module);
  if (!chip)
    return failure();
  if (chip->vendor != Vendor::NVIDIA)
    return emitError(module.getLoc(), "Kiln has no code generator for ")
           << chip->name
           << "; its kernels run with --device sim:" << chip->name;

  // Upstream's verifiers look for a data layout in an enclosing builtin module.
  OwningOpRef<ModuleOp> holder = ModuleOp::create(module.getLoc());
  gpu::GPUModuleOp copy = module.clone();
  holder->push_back(copy);
  simt::setChip(copy, *chip);
  auto pm = PassManager::on<gpu::GPUModuleOp>(module.getContext());
  buildLowerToNVVMPipeline(pm);
  if (failed(pm.run(copy)))
    return failure();

  WalkResult search =
      module.walk([](simt::InlineAsmOp) { return WalkResult::interrupt(); });
  llvm::Expected<Output> output =
      generate({.module = copy,
                .chip = *chip,
                .hasUserAssembly = search.wasInterrupted()});
  if (!output)
    return emitError(module.getLoc(), llvm::toString(output.takeError()));
  return std::move(*output);
}

FailureOr<std::string> kiln::emit(gpu::GPUModuleOp module, OutputKind kind,
                                  const TargetOptions &options) {
  return compile<std::string>(module, [&](const nvptx::Source &source) {
    return nvptx::emit(source, kind, options);
  });
}

FailureOr<SmallVector<TargetOutput>>
kiln::emitBinaries(gpu::GPUModuleOp module, const TargetOptions &options) {
  return compile<SmallVector<TargetOutput>>(
      module, [&](const nvptx::Source &source) {
        return nvptx::emitBinaries(source, options);
      });
}
