//===- VISA.cpp - Kiln's own code generator for Xe ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/VISA/VISA.h"

#include "GenX.h"
#include "Legalize.h"
#include "Selector.h"
#include "Zebin.h"
#include "kiln/Dialect/VISA/Transforms/Passes.h"
#include "kiln/Target/LLVM/CodeGenerator.h"
#include "kiln/Target/LLVM/ExternalTool.h"
#include "kiln/Target/SPIRV/Ocloc.h"
#include "kiln/Target/SPIRV/Operands.h"
#include "kiln/Target/SPIRV/Traps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::visa;

/// Shared memory has 32-bit addresses.
static constexpr StringLiteral dataLayout = "e-p3:32:32-i64:64-n16:32:64";

/// Before legalisation, which would not see what a switch compares.
static constexpr StringLiteral flatteningPipeline =
    "always-inline,function(sroa,lower-switch,dce)";
/// After it. `instcombine` would put together again what it took apart.
static constexpr StringLiteral cleanUpPipeline =
    "function(instsimplify,early-cse,loop-mssa(licm<allowspeculation>),adce)";
/// What the selector asks of control flow.
static constexpr StringLiteral shapingPipeline =
    "function(unreachableblockelim,fix-irreducible,loop-simplify)";

static LogicalResult report(llvm::Error error, Location loc) {
  if (error)
    return emitError(loc, llvm::toString(std::move(error)));
  return success();
}

static auto getKernels(llvm::Module &module) {
  return llvm::make_filter_range(module, [](llvm::Function &function) {
    return !function.isDeclaration() && function.hasKernelCallingConv();
  });
}

/// The functions of `origin`, if there is one, give the kernels their places.
static OwningOpRef<ModuleOp> select(CodeGenerator &generator,
                                    SelectorOptions options,
                                    Operation *origin = nullptr) {
  Location loc = options.loc;
  llvm::Module &source = generator.getModule();
  if (failed(report(generator.runPasses({flatteningPipeline, shapingPipeline}),
                    loc)))
    return nullptr;
  for (llvm::Function &kernel : getKernels(source)) {
    if (failed(report(placeGlobals(kernel, *findChip(options.chip)), loc)))
      return nullptr;
    legalize(kernel);
  }
  // GenX IR has been optimised, and its accesses to globals are all wanted.
  StringRef cleanUp =
      options.lanes > 1 ? StringRef(cleanUpPipeline) : "function(instsimplify)";
  if (failed(report(
          generator.runPasses({cleanUp, shapingPipeline, "function(lcssa)"}),
          loc)))
    return nullptr;

  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  for (llvm::Function &function : getKernels(source)) {
    if (options.lanes > 1)
      relievePressure(function);
    if (origin)
      if (Operation *entry =
              SymbolTable::lookupSymbolIn(origin, function.getName()))
        options.loc = entry->getLoc();
    OwningOpRef<KernelOp> kernel = Selector(function, options).run();
    if (!kernel)
      return nullptr;
    module->push_back(kernel.release());
  }
  if (module->getBody()->empty()) {
    emitError(loc, "the file has no kernel: no function that is dllexport or "
                   "spir_kernel");
    return nullptr;
  }
  PassManager pm(loc.getContext());
  pm.enableVerifier(false);
  OpPassManager &kernels = pm.nest<KernelOp>();
  kernels.addPass(createEraseDeadCodePass());
  kernels.addPass(createCoalescePass());
  kernels.addPass(createEraseDeadCodePass());
  if (failed(pm.run(*module)) || failed(verify(*module)))
    return nullptr;
  return module;
}

/// This build of libclc uses nothing that is particular to its target.
static llvm::Error linkMathLibrary(CodeGenerator &generator,
                                   const TargetOptions &options) {
  if (!generator.needsLibrary("_Z"))
    return llvm::Error::success();
  llvm::Expected<std::string> path =
      findFile("libclc", options.libclcPath,
               {"/usr/lib/clc/nvptx64--.bc", "/usr/lib64/clc/nvptx64--.bc",
                "/usr/share/clc/nvptx64--.bc"},
               "install it, or name its nvptx64--.bc with --libclc");
  return path ? generator.linkLibrary(*path) : path.takeError();
}

OwningOpRef<ModuleOp> visa::selectKernels(Operation *source, const Chip &chip,
                                          const TargetOptions &options) {
  Location loc = source->getLoc();
  loc.getContext()->loadDialect<VISADialect>();
  CodeGenerator generator(dataLayout);
  if (!lookupPlatform(chip.name, loc) ||
      failed(report(generator.translate(source), loc)) ||
      failed(report(spirv::lowerTraps(generator), loc)))
    return nullptr;
  spirv::forwardOperands(generator.getModule());
  importOpenCL(generator.getModule());
  if (failed(report(linkMathLibrary(generator, options), loc)) ||
      failed(report(generator.optimize(""), loc)))
    return nullptr;
  llvm::for_each(getKernels(generator.getModule()), recognizeReductions);
  return select(generator, {chip.name, laneCount, loc}, source);
}

OwningOpRef<ModuleOp> visa::selectGenXKernels(llvm::MemoryBufferRef file,
                                              const Chip &chip,
                                              const TargetOptions &options,
                                              MLIRContext *context) {
  context->loadDialect<VISADialect>();
  auto loc = FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
  CodeGenerator generator(dataLayout);
  if (!lookupPlatform(chip.name, loc))
    return nullptr;
  std::unique_ptr<llvm::Module> module =
      importGenX(file, generator.getContext(), loc);
  if (!module)
    return nullptr;
  generator.adopt(std::move(module));
  return select(generator, {chip.name, /*lanes=*/1, loc});
}

static kiln::Argument describe(InputOp input) {
  using Kind = kiln::Argument::Kind;
  if (input.getKind() == InputKind::BUFFER)
    return {};
  Variable variable(input.getVariable());
  StringRef family = isFloat(variable.type) ? "f" : "i";
  bool isVector = variable.count > 1;
  return {.kind = isVector ? Kind::Vector : Kind::Scalar,
          .dtype = llvm::formatv(
              "{0}{1}", variable.type == ElementType::BF ? "bf" : family,
              8 * getBytes(variable.type)),
          .lanes = isVector ? variable.count : 0};
}

std::vector<Kernel> visa::describeGenXKernels(ModuleOp module) {
  std::vector<Kernel> kernels;
  for (KernelOp op : module.getOps<KernelOp>()) {
    Kernel &kernel = kernels.emplace_back(op.getKernelName().str());
    Variant variant{.entry = kernel.name, .block = Dim3{1, 1, 1}};
    for (InputOp input : op.getBody().getOps<InputOp>()) {
      if (input.getKind() == InputKind::CONSTANTS)
        continue;
      variant.params.push_back(Param::argument(kernel.arguments.size()));
      kernel.arguments.push_back(describe(input));
    }
    kernel.targets.push_back(
        {.chip = op.getChip().str(), .variants = {variant}});
  }
  return kernels;
}

llvm::Expected<TargetOutput> visa::assemble(ModuleOp module, const Chip &chip,
                                            const TargetOptions &options,
                                            bool mayUseLargeGRF) {
  llvm::Expected<std::string> ocloc = spirv::findOcloc(options);
  if (!ocloc)
    return ocloc.takeError();
  std::string source = printWrapper(module);
  llvm::Expected<TargetOutput> zebin =
      spirv::compileToZebin(*ocloc, source, chip, spirv::Language::OpenCL);
  if (!zebin || !mayUseLargeGRF ||
      llvm::none_of(zebin->resources, std::mem_fn(&EntryResources::spillBytes)))
    return zebin;
  return spirv::compileToZebin(*ocloc, source, chip, spirv::Language::OpenCL,
                               /*hasLargeRegisters=*/true);
}
