//===- CodeGenerator.cpp - Drives LLVM for any GPU ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/LLVM/CodeGenerator.h"

#include "HugeFunctions.h"
#include "PassGate.h"
#include "ShortBranches.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;
using kiln::CodeGenerator;

/// Kernels arrive unrolled and with their accesses already wide, and the code
/// generator has address optimisations of its own. That leaves little of -O3
/// worth its time. Library functions are simplified before they are copied.
static constexpr StringLiteral optimizationPipeline =
    "function(sroa,simplifycfg,flatten-short-branches,simplifycfg),always-"
    "inline,globaldce,"
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "simplifycfg,rotate-many-loops,"
    "loop-mssa(loop-rotate,licm<allowspeculation>),"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

static void collectError(const DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != DS_Error)
    return;
  raw_string_ostream stream(*static_cast<std::string *>(errors));
  DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
  stream << '\n';
}

/// LLVM's list of targets has no lock, so one thread fills it for all.
static void listTargets() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeSPIRVTargetInfo();
}

CodeGenerator::CodeGenerator(StringRef dataLayout)
    : dataLayout(dataLayout), context(std::make_unique<LLVMContext>()) {
  context->setDiagnosticHandlerCallBack(collectError, &errors);
}

CodeGenerator::CodeGenerator(StringRef triple, StringRef processor,
                             StringRef features, CodeGenOptLevel level)
    : CodeGenerator("") {
  static std::once_flag listed;
  std::call_once(listed, listTargets);
  TargetOptions options;
  // Fuses only where a math library asks for it.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  Triple parsed(triple);
  if (const Target *target = TargetRegistry::lookupTarget(parsed, errors))
    machine.reset(target->createTargetMachine(parsed, processor, features,
                                              options, Reloc::PIC_,
                                              std::nullopt, level));
}

CodeGenerator::~CodeGenerator() = default;

Error CodeGenerator::takeErrors() {
  if (errors.empty())
    return Error::success();
  return createStringError(StringRef(std::exchange(errors, {})).trim());
}

Error CodeGenerator::translate(mlir::Operation *source) {
  if (Error error = takeErrors())
    return error;
  // The translation aligns accesses by it.
  if (machine)
    dataLayout = machine->createDataLayout().getStringRepresentation();
  source->setAttr(mlir::LLVM::LLVMDialect::getDataLayoutAttrName(),
                  mlir::StringAttr::get(source->getContext(), dataLayout));
  module = mlir::translateModuleToLLVMIR(source, *context, "kiln");
  if (!module)
    return createStringError("cannot translate the module to LLVM IR");
  if (machine)
    module->setTargetTriple(machine->getTargetTriple());

  // The LLVM dialect cannot say these things of inline assembly. A statement
  // may talk to other lanes, and one without side effects may be merged.
  for (Function &function : *module) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !call->isInlineAsm())
        continue;
      call->setConvergent();
      call->setDoesNotThrow();
      if (!cast<InlineAsm>(call->getCalledOperand())->hasSideEffects()) {
        call->setDoesNotAccessMemory();
        call->addFnAttr(Attribute::WillReturn);
      }
    }
  }
  return Error::success();
}

void CodeGenerator::adopt(std::unique_ptr<Module> source) {
  module = std::move(source);
}

bool CodeGenerator::needsLibrary(StringRef prefix) const {
  return any_of(*module, [&](const Function &function) {
    return function.isDeclaration() && function.getName().starts_with(prefix);
  });
}

Error CodeGenerator::linkLibrary(StringRef path) {
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> library =
      getLazyIRFileModule(path, diagnostic, *context);
  if (!library)
    return createStringError("cannot read '" + path +
                             "': " + diagnostic.getMessage());
  library->setTargetTriple(module->getTargetTriple());
  library->setDataLayout(module->getDataLayout());
  Linker::linkModules(*module, std::move(library), Linker::LinkOnlyNeeded);
  return takeErrors();
}

Error CodeGenerator::resolveCalls(StringRef prefix,
                                  function_ref<Expected<std::string>()> find) {
  if (!needsLibrary(prefix))
    return Error::success();
  Expected<std::string> path = find();
  if (!path)
    return path.takeError();
  if (Error error = linkLibrary(*path))
    return error;
  if (needsLibrary(prefix))
    return createStringError("'" + *path +
                             "' lacks a function that the kernel calls");
  return Error::success();
}

Error CodeGenerator::optimize(StringRef firstPasses, StringRef lastPasses) {
  return runPasses({firstPasses, optimizationPipeline, lastPasses});
}

Error CodeGenerator::runPasses(ArrayRef<StringRef> pipelines) {
  for (Function &function : *module) {
    if (function.isDeclaration() || function.hasKernelCallingConv())
      continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    if (!function.hasFnAttribute(Attribute::NoInline))
      function.addFnAttr(Attribute::AlwaysInline);
  }

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager &passes, auto) {
        if (name == "rotate-many-loops")
          passes.addPass(RotateManyLoopsPass());
        else if (name == "flatten-short-branches")
          passes.addPass(FlattenShortBranchesPass());
        else
          return false;
        return true;
      });
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);

  ModulePassManager passes;
  for (StringRef pipeline : pipelines)
    if (!pipeline.empty())
      if (Error error = builder.parsePassPipeline(passes, pipeline))
        return error;
  passes.run(*module, modules);
  return takeErrors();
}

std::string CodeGenerator::printModule() const {
  std::string text;
  raw_string_ostream(text) << *module;
  return text;
}

Expected<std::string> CodeGenerator::generate(CodeGenFileType type) {
  return runBackEnd([&](TargetMachine &machine, legacy::PassManager &passes,
                        raw_pwrite_stream &stream) -> Error {
    if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
      return createStringError("the target cannot write this kind of file");
    return Error::success();
  });
}

Expected<std::string> CodeGenerator::runBackEnd(
    function_ref<Error(TargetMachine &, legacy::PassManager &,
                       raw_pwrite_stream &)>
        addPasses) {
  SmallString<0> code;
  {
    PassGate gate(*module);
    scope_exit restore([&, &outer = context->getOptPassGate()] {
      context->setOptPassGate(outer);
    });
    context->setOptPassGate(gate);
    raw_svector_ostream stream(code);
    legacy::PassManager passes;
    if (Error error = addPasses(*machine, passes, stream))
      return error;
    passes.run(*module);
  }
  if (Error error = takeErrors())
    return error;
  return std::string(code);
}
