//===- NVPTX.cpp - The back end for NVIDIA's chips ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/NVPTX/NVPTX.h"

#include "RolledLoops.h"
#include "Toolkit.h"

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"
#include "kiln/Target/LLVM/CodeGenerator.h"
#include "llvm-c/Target.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

#include <mutex>

using namespace kiln;
using llvm::Error;
using llvm::Expected;

static void initializeNVPTX() {
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // Shared addresses then take one register. LLVM has no API for this.
  *static_cast<llvm::cl::opt<bool> *>(
      llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr")) = true;
}

/// The lowest version of PTX, times ten, that has the chip and all that Kiln
/// emits for it. The lower it is, the older the drivers that accept it.
static unsigned getLowestPTXVersion(const Chip &chip) {
  switch (chip.generation) {
  case 89: // MMAs of 8-bit floats.
    return 84;
  case 90:
    return chip.name.ends_with("a") ? 80 : 78;
  case 100:
    return chip.name.ends_with("f") ? 88 : 86;
  case 120:
    return chip.name.ends_with("f") ? 88 : 87;
  case 103:
  case 121:
    return 88;
  case 88:
  case 110:
    return 90;
  default: // Eviction priorities, or else shfl.sync.
    return chip.generation >= 70 ? 74 : 60;
  }
}

static unsigned getPTXVersion(const Source &source) {
  // LLVM spells the run of tcgen05's scales as only the later version does.
  constexpr unsigned versionForUserAssembly = 87, versionForScales = 88;
  constexpr unsigned versionForVectorAtomics = 81, versionForFloat8 = 84;
  unsigned version =
      std::max(getLowestPTXVersion(source.chip),
               source.hasUserAssembly ? versionForUserAssembly : 0);
  source.module->walk([&](mlir::Operation *op) {
    if (op->getName().getStringRef() == "nvvm.tcgen05.mma.block_scale")
      version = std::max(version, versionForScales);
    auto text = op->getAttrOfType<mlir::StringAttr>("asm_string");
    if (!text)
      return;
    if (text.strref().contains(".add.v") ||
        text.strref().contains(".add.noftz.v"))
      version = std::max(version, versionForVectorAtomics);
    if (text.strref().contains("m16n8k32.row.col.f32"))
      version = std::max(version, versionForFloat8);
  });
  return version;
}

static void prepareTensorMap(llvm::Argument &map) {
  // TMA needs the parameter's own address, not that of a copy.
  map.addAttr(llvm::Attribute::get(map.getContext(), "nvvm.grid_constant"));
  // Its first copy would otherwise wait for the map to come from memory.
  llvm::IRBuilder<> b(&map.getParent()->front().front());
  llvm::Value *isFirst = b.CreateIsNull(
      b.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {}));
  auto *type = llvm::FunctionType::get(
      b.getVoidTy(), {b.getInt1Ty(), map.getType()}, /*isVarArg=*/false);
  b.CreateCall(llvm::InlineAsm::get(type, "@$0 prefetch.tensormap [$1];", "b,l",
                                    /*hasSideEffects=*/true),
               {isFirst, &map});
}

Expected<std::string> nvptx::emit(const Source &source, OutputKind kind,
                                  const TargetOptions &options) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeNVPTX);

  CodeGenerator generator("nvptx64-nvidia-cuda", source.chip.name,
                          "+ptx" + std::to_string(getPTXVersion(source)));
  if (Error error = generator.translate(source.module))
    return error;
  for (llvm::Function &function : generator.getModule())
    for (llvm::Argument &argument : function.args())
      if (argument.hasByValAttr())
        prepareTensorMap(argument);
  if (Error error = generator.resolveCalls(
          libdevicePrefix, [&] { return findLibdevice(options); }))
    return error;
  if (Error error = generator.optimize("nvvm-reflect"))
    return error;
  llvm::for_each(generator.getModule(), keepLoopsRolled);
  if (kind == OutputKind::LLVM)
    return generator.printModule();

  Expected<std::string> ptx =
      generator.generate(llvm::CodeGenFileType::AssemblyFile);
  if (!ptx || kind == OutputKind::PTX)
    return ptx;
  auto cubin = assemble(*ptx, source.chip, options);
  if (!cubin)
    return cubin.takeError();
  if (!*cubin)
    return llvm::createStringError(
        "this ptxas makes no cubin for " + source.chip.name +
        "; emit PTX or a bundle, which the driver compiles");
  return std::move((*cubin)->bytes);
}

Expected<llvm::SmallVector<TargetOutput>>
nvptx::emitBinaries(const Source &source, const TargetOptions &options) {
  Expected<std::string> ptx = emit(source, OutputKind::PTX, options);
  if (!ptx)
    return ptx.takeError();
  auto cubin = assemble(*ptx, source.chip, options);
  if (!cubin)
    return cubin.takeError();
  llvm::SmallVector<TargetOutput> outputs;
  if (*cubin)
    outputs.push_back(std::move(**cubin));
  outputs.push_back({OutputKind::PTX, std::move(*ptx)});
  return outputs;
}
