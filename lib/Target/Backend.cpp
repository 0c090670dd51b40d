//===- Backend.cpp - From level 3 to a chip's code ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/Backend.h"

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"
#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"
#include "kiln/Conversion/SIMTToSPIRV/SIMTToSPIRV.h"
#include "kiln/Dialect/NVGPU/IR/NVGPU.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Dialect/VISA/Transforms/Passes.h"
#include "kiln/Support/Reproducer.h"
#include "kiln/Target/AMDGPU/AMDGPU.h"
#include "kiln/Target/NVPTX/NVPTX.h"
#include "kiln/Target/SPIRV/SPIRV.h"
#include "kiln/Target/VISA/Printer.h"
#include "kiln/Target/VISA/VISA.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"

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
  case OutputKind::AMDGCN:
    return "amdgcn";
  case OutputKind::HSACO:
    return "hsaco";
  case OutputKind::SPIRV:
    return "spirv";
  case OutputKind::VISA:
    return "visa";
  case OutputKind::Zebin:
    return "zebin";
  }
  llvm_unreachable("unknown output kind");
}

void kiln::registerBackendDialects(DialectRegistry &registry) {
  registry.insert<visa::VISADialect>();
  nvgpu::registerExtendedDialect(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

static void addLowering(OpPassManager &pm, std::unique_ptr<Pass> conversion) {
  pm.addPass(simt::createLegalizePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(simt::createScalarizePass());
  pm.addPass(simt::createSinkIntoBranchesPass());
  pm.addPass(std::move(conversion));
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void kiln::buildLowerToNVVMPipeline(OpPassManager &pm) {
  addLowering(pm, createConvertSIMTToNVVMPass());
}

void kiln::buildLowerToROCDLPipeline(OpPassManager &pm) {
  addLowering(pm, createConvertSIMTToROCDLPass());
}

void kiln::buildLowerToSPIRVPipeline(OpPassManager &pm) {
  addLowering(pm, createConvertSIMTToSPIRVPass());
}

namespace {
struct Backend {
  Vendor vendor;
  /// The name under which `buildPipeline` is registered.
  StringLiteral pipeline;
  void (*registerPasses)();
  void (*buildPipeline)(OpPassManager &);
  /// What `emit` takes.
  ArrayRef<OutputKind> kinds;
  llvm::Expected<std::string> (*emit)(const Source &, OutputKind,
                                      const TargetOptions &);
  llvm::Expected<SmallVector<TargetOutput>> (*emitBinaries)(
      const Source &, const TargetOptions &);
};
} // namespace

static constexpr OutputKind nvptxKinds[] = {OutputKind::LLVM, OutputKind::PTX,
                                            OutputKind::Cubin};
static constexpr OutputKind amdgpuKinds[] = {
    OutputKind::LLVM, OutputKind::AMDGCN, OutputKind::HSACO};
static constexpr OutputKind spirvKinds[] = {
    OutputKind::LLVM, OutputKind::SPIRV, OutputKind::VISA, OutputKind::Zebin};

static constexpr Backend backends[] = {
    {Vendor::NVIDIA, "simt-lower-to-nvvm", registerSIMTToNVVMPasses,
     buildLowerToNVVMPipeline, nvptxKinds, nvptx::emit, nvptx::emitBinaries},
    {Vendor::AMD, "simt-lower-to-rocdl", registerSIMTToROCDLPasses,
     buildLowerToROCDLPipeline, amdgpuKinds, amdgpu::emit,
     amdgpu::emitBinaries},
    {Vendor::Intel, "simt-lower-to-spirv", registerSIMTToSPIRVPasses,
     buildLowerToSPIRVPipeline, spirvKinds, kiln::spirv::emit,
     kiln::spirv::emitBinaries},
};

void kiln::registerBackendPasses() {
  registerPass([] { return createSCFToControlFlowPass(); });
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
  visa::registerVISAPasses();
  visa::registerPrintPass();
  for (const Backend &backend : backends) {
    backend.registerPasses();
    PassPipelineRegistration<>(
        backend.pipeline, "Lower level 3 to the LLVM dialect, for one vendor",
        [&backend](OpPassManager &pm) {
          bool isNested =
              pm.getOpName() == gpu::GPUModuleOp::getOperationName();
          backend.buildPipeline(isNested ? pm : pm.nest<gpu::GPUModuleOp>());
        });
  }
}

static const Backend &getBackend(const Chip &chip) {
  return *std::ranges::find(backends, chip.vendor, &Backend::vendor);
}

void kiln::buildBackendPipeline(OpPassManager &pm, const Chip &chip) {
  getBackend(chip).buildPipeline(pm);
}

/// The back end for the chip of `module`; null after an error.
static const Backend *requireBackend(gpu::GPUModuleOp module) {
  const Chip *chip = simt::requireChip(module);
  return chip ? &getBackend(*chip) : nullptr;
}

/// Upstream's verifiers look for a data layout in an enclosing builtin module.
static OwningOpRef<ModuleOp> copyModule(gpu::GPUModuleOp module) {
  OwningOpRef<ModuleOp> holder = ModuleOp::create(module.getLoc());
  gpu::GPUModuleOp copy = module.clone();
  holder->push_back(copy);
  simt::setChip(copy, *simt::getChip(module));
  return holder;
}

/// Runs a pipeline on what `copyModule` made. Null on failure.
static OwningOpRef<ModuleOp>
lower(OwningOpRef<ModuleOp> holder,
      function_ref<void(OpPassManager &)> buildPipeline) {
  auto pm = PassManager::on<ModuleOp>(holder->getContext());
  buildPipeline(pm.nest<gpu::GPUModuleOp>());
  return succeeded(runPasses(pm, *holder)) ? std::move(holder) : nullptr;
}

/// Unrolls the loops that walk a private array, so that it can be registers.
static void unrollOverPrivateArrays(gpu::GPUModuleOp module) {
  llvm::SetVector<scf::ForOp> loops;
  module.walk([&](memref::AllocaOp array) {
    for (Operation *user : array->getUsers()) {
      auto loop = user->getParentOfType<scf::ForOp>();
      std::optional<APInt> trips =
          loop ? loop.getStaticTripCount() : std::nullopt;
      if (trips && array.getType().hasStaticShape() &&
          trips->ule(array.getType().getNumElements()))
        loops.insert(loop);
    }
  });
  module.walk([&](scf::ForOp loop) {
    if (loops.remove(loop))
      (void)loopUnrollFull(loop);
  });
}

/// Intel's second route, which shares the first one's way to LLVM IR.
static OwningOpRef<ModuleOp> selectVISA(gpu::GPUModuleOp module,
                                        const TargetOptions &options) {
  WalkResult search = module.walk([](simt::PrintOp op) {
    emitError(op.getLoc(), "Kiln's vISA cannot print; go through SPIR-V");
    return WalkResult::interrupt();
  });
  if (search.wasInterrupted())
    return nullptr;
  OwningOpRef<ModuleOp> lowered = copyModule(module);
  unrollOverPrivateArrays(cast<gpu::GPUModuleOp>(lowered->front()));
  lowered = lower(std::move(lowered), [](OpPassManager &pm) {
    addLowering(pm, createConvertSIMTToSPIRVPass({.keepPredicates = true}));
  });
  if (!lowered)
    return nullptr;
  return visa::selectKernels(&lowered->front(), *simt::getChip(module),
                             options);
}

static FailureOr<TargetOutput> assembleVISA(gpu::GPUModuleOp module,
                                            const TargetOptions &options) {
  OwningOpRef<ModuleOp> kernels = selectVISA(module, options);
  if (!kernels)
    return failure();
  llvm::Expected<TargetOutput> zebin =
      visa::assemble(*kernels, *simt::getChip(module), options);
  if (!zebin)
    return emitError(module.getLoc(), llvm::toString(zebin.takeError()));
  // The plan has these bytes already.
  for (EntryResources &entry : zebin->resources)
    entry.staticSharedBytes -=
        simt::getSharedBytes(module.lookupSymbol(entry.entry));
  return std::move(*zebin);
}

/// Lowers a copy of `module`, and has `generate` make code of it.
template <typename Output>
static FailureOr<Output>
compile(gpu::GPUModuleOp module, const Backend &backend,
        function_ref<llvm::Expected<Output>(const Source &)> generate) {
  OwningOpRef<ModuleOp> lowered =
      lower(copyModule(module), backend.buildPipeline);
  if (!lowered)
    return failure();

  WalkResult search =
      module.walk([](simt::InlineAsmOp) { return WalkResult::interrupt(); });
  llvm::Expected<Output> output =
      generate({.module = &lowered->front(),
                .chip = *simt::getChip(module),
                .hasUserAssembly = search.wasInterrupted()});
  if (!output)
    return emitError(module.getLoc(), llvm::toString(output.takeError()));
  return std::move(*output);
}

FailureOr<std::string> kiln::emit(gpu::GPUModuleOp module, OutputKind kind,
                                  const TargetOptions &options) {
  const Backend *backend = requireBackend(module);
  if (!backend)
    return failure();
  if (!llvm::is_contained(backend->kinds, kind))
    return emitError(module.getLoc(), "cannot emit ")
           << stringifyOutputKind(kind) << " for "
           << simt::getChip(module)->name << ", whose kinds of code are "
           << llvm::join(llvm::map_range(backend->kinds, stringifyOutputKind),
                         ", ");
  if (kind == OutputKind::VISA) {
    OwningOpRef<ModuleOp> kernels = selectVISA(module, options);
    if (!kernels)
      return failure();
    return visa::printAssembly(*kernels);
  }
  if (kind == OutputKind::Zebin && options.viaVISA) {
    FailureOr<TargetOutput> zebin = assembleVISA(module, options);
    if (failed(zebin))
      return failure();
    return std::move(zebin->bytes);
  }
  return compile<std::string>(module, *backend, [&](const Source &source) {
    return backend->emit(source, kind, options);
  });
}

FailureOr<SmallVector<TargetOutput>>
kiln::emitBinaries(gpu::GPUModuleOp module, const TargetOptions &options) {
  const Backend *backend = requireBackend(module);
  if (!backend)
    return failure();
  if (backend->vendor == Vendor::Intel && options.viaVISA) {
    FailureOr<TargetOutput> zebin = assembleVISA(module, options);
    if (failed(zebin))
      return failure();
    return SmallVector<TargetOutput>{std::move(*zebin)};
  }
  return compile<SmallVector<TargetOutput>>(
      module, *backend, [&](const Source &source) {
        return backend->emitBinaries(source, options);
      });
}
