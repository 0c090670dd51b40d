//===- AMDGPU.cpp - Code for AMD's chips ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/AMDGPU/AMDGPU.h"

#include "LoadsInFlight.h"
#include "ROCm.h"

#include "llvm-c/Target.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

#include <mutex>

using namespace llvm;
using namespace kiln;

static void initializeAMDGPU() {
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  // Even an empty inline statement needs the parser.
  LLVMInitializeAMDGPUAsmParser();
}

/// Some chips' atomic instructions do nothing on the host's or another device's
/// memory, so LLVM uses a compare-and-swap loop unless it is told that an
/// address is neither. Only the system scope reaches those. As on NVIDIA's
/// chips, an atomic addition may flush subnormal numbers.
static void allowAtomicInstructions(Module &module) {
  MDNode *yes = MDNode::get(module.getContext(), {});
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
      if (!atomic || atomic->getSyncScopeID() == SyncScope::System)
        continue;
      atomic->setMetadata("amdgpu.no.fine.grained.memory", yes);
      atomic->setMetadata("amdgpu.no.remote.memory", yes);
      if (atomic->isFloatingPointOperation())
        atomic->setMetadata("amdgpu.ignore.denormal.mode", yes);
    }
  }
}

/// LLVM has each access to LDS wait for the direct loads in flight, unless it
/// is told that they touch other bytes. They do, since a wait lies between any
/// two that meet.
static void overlapDirectLoads(Function &function) {
  auto isDirectLoad = [](const Instruction &instruction) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getIntrinsicID() == Intrinsic::amdgcn_load_to_lds;
  };
  if (none_of(instructions(function), isDirectLoad))
    return;
  MDBuilder b(function.getContext());
  MDNode *scopes = MDNode::get(
      function.getContext(),
      b.createAliasScope("direct loads", b.createAliasScopeDomain("kiln")));
  auto isInLDS = [](const Value *operand) {
    return operand->getType()->isPointerTy() &&
           operand->getType()->getPointerAddressSpace() ==
               AMDGPUAS::LOCAL_ADDRESS;
  };
  for (Instruction &instruction : instructions(function))
    if (instruction.mayReadOrWriteMemory() &&
        any_of(instruction.operand_values(), isInLDS))
      instruction.setMetadata(isDirectLoad(instruction)
                                  ? LLVMContext::MD_alias_scope
                                  : LLVMContext::MD_noalias,
                              scopes);
}

/// Dynamic LDS starts where the static ends. LLVM fills that address in only
/// after it has selected instructions, and so adds it to each offset in a
/// register of its own. Without static LDS it is zero.
static void placeDynamicLDS(Module &module) {
  auto arrays = make_filter_range(module.globals(), [](GlobalVariable &global) {
    return global.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
  });
  // LLVM would move a private array to LDS that it took to be free.
  auto hasPrivateArray = [](Function &function) {
    return any_of(instructions(function), IsaPred<AllocaInst>);
  };
  if (!all_of(arrays, std::mem_fn(&GlobalVariable::isDeclaration)) ||
      any_of(module, hasPrivateArray))
    return;
  for (GlobalVariable &array : arrays)
    array.replaceAllUsesWith(ConstantPointerNull::get(array.getType()));
}

/// On gfx1100 a trap expands to a loop. If the trap ends its block, LLVM 22
/// then skips the blocks after it, and leaves their pseudo-instructions
/// unexpanded.
static void padTraps(Module &module) {
  Function *trap = Intrinsic::getDeclarationIfExists(&module, Intrinsic::trap);
  if (!trap)
    return;
  InlineAsm *nothing =
      InlineAsm::get(trap->getFunctionType(), "", "", /*hasSideEffects=*/true);
  for (User *call : trap->users())
    CallInst::Create(nothing, "",
                     std::next(cast<Instruction>(call)->getIterator()));
}

/// LLVM IR, assembly, or for an hsaco the object that is still to be linked.
static Expected<std::string> generate(const Source &source, OutputKind kind,
                                      const TargetOptions &options) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeAMDGPU);

  CodeGenerator generator("amdgcn-amd-amdhsa", source.chip.name,
                          "+wavefrontsize" +
                              std::to_string(source.chip.subgroupSize));
  if (Error error = generator.translate(source.module))
    return error;
  allowAtomicInstructions(generator.getModule());
  for_each(generator.getModule(), amdgpu::limitLoadsInFlight);
  if (Error error =
          amdgpu::linkDeviceLibraries(generator, source.chip, options))
    return error;
  generator.getModule().setModuleFlag(
      Module::Error, "amdhsa_code_object_version",
      amdgpu::getCodeObjectVersion(source.chip));
  // The attributor finds which hidden arguments a kernel can do without. With
  // them all, the runtime would set up host calls for every launch.
  if (Error error = generator.optimize("", "globaldce,amdgpu-attributor"))
    return error;
  placeDynamicLDS(generator.getModule());
  padTraps(generator.getModule());
  for_each(generator.getModule(), overlapDirectLoads);
  if (kind == OutputKind::LLVM)
    return generator.printModule();
  return generator.generate(kind == OutputKind::AMDGCN
                                ? CodeGenFileType::AssemblyFile
                                : CodeGenFileType::ObjectFile);
}

Expected<SmallVector<TargetOutput>>
amdgpu::emitBinaries(const Source &source, const TargetOptions &options) {
  Expected<std::string> object = generate(source, OutputKind::HSACO, options);
  if (!object)
    return object.takeError();
  Expected<TargetOutput> hsaco = linkCodeObject(*object, options);
  if (!hsaco)
    return hsaco.takeError();
  return SmallVector<TargetOutput>{std::move(*hsaco)};
}

Expected<std::string> amdgpu::emit(const Source &source, OutputKind kind,
                                   const TargetOptions &options) {
  if (kind != OutputKind::HSACO)
    return generate(source, kind, options);
  Expected<SmallVector<TargetOutput>> binaries = emitBinaries(source, options);
  if (!binaries)
    return binaries.takeError();
  return std::move(binaries->front().bytes);
}
