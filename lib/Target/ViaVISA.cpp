//===- ViaVISA.cpp - Intel's second route ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ViaVISA.h"

#include "Lowering.h"

#include "kiln/Conversion/SIMTToSPIRV/SIMTToSPIRV.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Target/VISA/Printer.h"
#include "kiln/Target/VISA/VISA.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;
using namespace kiln;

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

/// The way to LLVM IR is that of the route through SPIR-V.
static OwningOpRef<ModuleOp> selectVISA(gpu::GPUModuleOp module,
                                        const TargetOptions &options) {
  WalkResult search = module.walk([](simt::PrintOp op) {
    emitError(op.getLoc(), "Kiln's vISA cannot print; go through SPIR-V");
    return WalkResult::interrupt();
  });
  if (search.wasInterrupted())
    return nullptr;
  OwningOpRef<ModuleOp> copy = copyModule(module);
  auto unrolled = cast<gpu::GPUModuleOp>(copy->front());
  unrollOverPrivateArrays(unrolled);
  OwningOpRef<ModuleOp> lowered =
      lower(unrolled, createConvertSIMTToSPIRVPass({.keepPredicates = true}));
  if (!lowered)
    return nullptr;
  return visa::selectKernels(&lowered->front(), *simt::getChip(module),
                             options);
}

FailureOr<TargetOutput> kiln::emitViaVISA(gpu::GPUModuleOp module,
                                          OutputKind kind,
                                          const TargetOptions &options) {
  OwningOpRef<ModuleOp> kernels = selectVISA(module, options);
  if (!kernels)
    return failure();
  if (kind == OutputKind::VISA)
    return TargetOutput{kind, visa::printAssembly(*kernels)};
  const Chip &chip = *simt::getChip(module);
  bool allFit =
      llvm::all_of(module.getOps<gpu::GPUFuncOp>(), [&](gpu::GPUFuncOp kernel) {
        return fitsLargeRegisters(kernel, chip);
      });
  llvm::Expected<TargetOutput> zebin =
      visa::assemble(*kernels, chip, options, allFit);
  if (!zebin)
    return emitError(module.getLoc(), llvm::toString(zebin.takeError()));
  // The plan has these bytes already. The zebin lacks them if they are unused.
  for (EntryResources &entry : zebin->resources)
    entry.staticSharedBytes -= std::min<uint64_t>(
        entry.staticSharedBytes,
        simt::getSharedBytes(module.lookupSymbol(entry.entry)));
  return std::move(*zebin);
}
