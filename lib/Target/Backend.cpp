//===- Backend.cpp - From SIMT IR to a chip's code ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/Backend.h"

#include "LineInfo.h"
#include "Lowering.h"
#include "Replay.h"
#include "ViaVISA.h"

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"
#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"
#include "kiln/Conversion/SIMTToSPIRV/SIMTToSPIRV.h"
#include "kiln/Dialect/NVGPU/IR/NVGPU.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/VISA/Transforms/Passes.h"
#include "kiln/Target/AMDGPU/AMDGPU.h"
#include "kiln/Target/NVPTX/NVPTX.h"
#include "kiln/Target/SPIRV/SPIRV.h"
#include "kiln/Target/VISA/Printer.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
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
  registerNVVMDialectTranslation(registry);
}

namespace {
struct Backend {
  Vendor vendor;
  /// The name under which its lowering is registered.
  StringLiteral pipeline;
  void (*registerPasses)();
  /// Makes the last pass of that lowering.
  std::unique_ptr<Pass> (*createConversion)();
  /// How LLVM is to write source lines.
  LLVM::DIEmissionKind lineInfo;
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
     createConvertSIMTToNVVMPass, LLVM::DIEmissionKind::DebugDirectivesOnly,
     nvptxKinds, nvptx::emit, nvptx::emitBinaries},
    {Vendor::AMD, "simt-lower-to-rocdl", registerSIMTToROCDLPasses,
     createConvertSIMTToROCDLPass, LLVM::DIEmissionKind::LineTablesOnly,
     amdgpuKinds, amdgpu::emit, amdgpu::emitBinaries},
    {Vendor::Intel, "simt-lower-to-spirv", registerSIMTToSPIRVPasses,
     createConvertSIMTToSPIRVPass, LLVM::DIEmissionKind::LineTablesOnly,
     spirvKinds, kiln::spirv::emit, kiln::spirv::emitBinaries},
};

void kiln::registerBackendPasses() {
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
  visa::registerVISAPasses();
  visa::registerPrintPass();
  registerReplayEmissionPass();
  for (const Backend &backend : backends) {
    backend.registerPasses();
    PassPipelineRegistration<>(
        backend.pipeline, "Lower SIMT IR to the LLVM dialect, for one vendor",
        [&backend](OpPassManager &pm) {
          bool isNested =
              pm.getOpName() == gpu::GPUModuleOp::getOperationName();
          addLowering(isNested ? pm : pm.nest<gpu::GPUModuleOp>(),
                      backend.createConversion());
        });
  }
}

static const Backend &getBackend(const Chip &chip) {
  return *std::ranges::find(backends, chip.vendor, &Backend::vendor);
}

void kiln::buildBackendPipeline(OpPassManager &pm, const Chip &chip) {
  addLowering(pm, getBackend(chip).createConversion());
}

StringRef kiln::findThreadIdInAssembly(StringRef assembly, const Chip &chip) {
  return chip.hasInlineAssembly ? findThreadIdInPTX(assembly) : "";
}

/// The back end for the chip of `module`; null after an error.
static const Backend *requireBackend(gpu::GPUModuleOp module) {
  const Chip *chip = simt::requireChip(module);
  return chip ? &getBackend(*chip) : nullptr;
}

/// Lowers a copy of `module`, and has `generate` make code of it.
template <typename Output>
static FailureOr<Output>
compile(gpu::GPUModuleOp module, const Backend &backend,
        const TargetOptions &options,
        function_ref<llvm::Expected<Output>(const Source &)> generate) {
  OwningOpRef<ModuleOp> lowered = lower(module, backend.createConversion());
  if (!lowered)
    return failure();
  if (options.lineInfo)
    addLineInfo(&lowered->front(), backend.lineInfo);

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
  CrashWatch watch = watchEmission(module, kind, options);
  if (kind == OutputKind::VISA ||
      (kind == OutputKind::Zebin && options.viaVISA)) {
    FailureOr<TargetOutput> output = emitViaVISA(module, kind, options);
    if (failed(output))
      return failure();
    return std::move(output->bytes);
  }
  return compile<std::string>(module, *backend, options,
                              [&](const Source &source) {
                                return backend->emit(source, kind, options);
                              });
}

FailureOr<SmallVector<TargetOutput>>
kiln::emitBinaries(gpu::GPUModuleOp module, const TargetOptions &options) {
  const Backend *backend = requireBackend(module);
  if (!backend)
    return failure();
  CrashWatch watch = watchEmission(module, std::nullopt, options);
  if (backend->vendor == Vendor::Intel && options.viaVISA) {
    FailureOr<TargetOutput> zebin =
        emitViaVISA(module, OutputKind::Zebin, options);
    if (failed(zebin))
      return failure();
    return SmallVector<TargetOutput>{std::move(*zebin)};
  }
  return compile<SmallVector<TargetOutput>>(
      module, *backend, options, [&](const Source &source) {
        return backend->emitBinaries(source, options);
      });
}
