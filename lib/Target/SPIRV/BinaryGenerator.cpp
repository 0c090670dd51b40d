//===- BinaryGenerator.cpp - Drives LLVM's SPIR-V back end ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM 22's back end expects one module for each process, and has two statics
// that outlive it:
//
// - `getMemScope` keeps the numbers that the first LLVMContext gave to the
// names
//   of scopes. In a context that met them in another order, an atomic of device
//   scope would get the workgroup's. So each context meets them in one order.
//
// - `SPIRVModuleAnalysis::MAI` holds the ids of the module that is being
// printed,
//   and so needs a lock. Its `BBNumToRegMap` is never cleared, and is keyed by
//   a function's address and a block's number. A function that is allocated
//   where an earlier one was would get that one's labels. So no number is used
//   twice.
//
//===----------------------------------------------------------------------===//

#include "BinaryGenerator.h"

#include "Lines.h"

#include "llvm-c/Target.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;
using kiln::spirv::BinaryGenerator;

/// Kiln never needs this, but in a module of several kernels LLVM 22 looks for
/// the type of a format in the wrong one, and aborts unless it may declare it.
static constexpr StringLiteral printfExtension =
    "SPV_EXT_relaxed_printf_string_address_space";

/// Drivers refuse a module that declares an extension which they do not know.
static void erasePrintfExtension(std::string &code) {
  constexpr char opExtension = 10;
  constexpr char words = 2 + printfExtension.size() / 4;
  std::string instruction = {opExtension, 0, words, 0};
  instruction += printfExtension;
  if (size_t start = code.find(instruction); start != std::string::npos)
    code.erase(start, words * sizeof(uint32_t));
}

/// Initialises the back end, and gives its triple.
static StringRef initializeSPIRV() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();
    // LLVM's installed headers have no API for this.
    cl::Option *extensions = cl::getRegisteredOptions().lookup("spirv-ext");
    extensions->addOccurrence(0, extensions->ArgStr,
                              "+SPV_EXT_shader_atomic_float_add,+" +
                                  printfExtension.str());
  });
  // The first version with subgroup shuffles.
  return "spirv64v1.3-unknown-unknown";
}

BinaryGenerator::BinaryGenerator()
    : CodeGenerator(initializeSPIRV(), "", "", CodeGenOptLevel::None) {
  for (StringRef scope : {"subgroup", "workgroup", "device"})
    getContext().getOrInsertSyncScopeID(scope);
}

namespace {
/// Takes `lock`, and gives each block a number that no block has had before.
struct ClaimBlockNumbers : ModulePass {
  static inline char id;

  ClaimBlockNumbers(MachineModuleInfo &code, std::unique_lock<std::mutex> &lock)
      : ModulePass(id), code(code), lock(lock) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
  }

  bool runOnModule(Module &module) override {
    static int unused = 0;
    lock.lock();
    for (Function &function : module) {
      MachineFunction *body = code.getMachineFunction(function);
      if (!body)
        continue;
      body->RenumberBlocks();
      for (MachineBasicBlock &block : *body)
        block.setNumber(unused++);
    }
    return false;
  }

  MachineModuleInfo &code;
  std::unique_lock<std::mutex> &lock;
};

/// A function finds its blocks by their numbers when it is destroyed.
struct RestoreBlockNumbers : MachineFunctionPass {
  static inline char id;

  RestoreBlockNumbers() : MachineFunctionPass(id) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &body) override {
    for (auto [number, block] : enumerate(body))
      block.setNumber(static_cast<int>(number));
    return false;
  }
};
} // namespace

Expected<std::string> BinaryGenerator::generateBinary() {
  static std::mutex moduleAnalysis;
  std::unique_lock lock(moduleAnalysis, std::defer_lock);
  LineTable lines;
  // These are the passes of addPassesToEmitFile(), with two around the printer.
  Expected<std::string> code =
      runBackEnd([&](TargetMachine &machine, legacy::PassManager &passes,
                     raw_pwrite_stream &stream) {
        auto *info = new MachineModuleInfoWrapperPass(&machine);
        TargetPassConfig *config = machine.createPassConfig(passes);
        config->setDisableVerify(true);
        passes.add(config);
        passes.add(info);
        config->addISelPasses();
        config->addMachinePasses();
        config->setInitialized();

        AsmPrinter *printer = machine.getTarget().createAsmPrinter(
            machine, cantFail(machine.createMCStreamer(
                         stream, nullptr, CodeGenFileType::ObjectFile,
                         info->getMMI().getContext())));
        lines.watch(*printer);
        passes.add(new ClaimBlockNumbers(info->getMMI(), lock));
        passes.add(printer);
        passes.add(new RestoreBlockNumbers());
        return Error::success();
      });
  if (!code)
    return code;
  erasePrintfExtension(*code);
  return lines.complete(*code);
}
