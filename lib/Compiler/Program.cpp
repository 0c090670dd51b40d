//===- Program.cpp - The kernels to compile -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Program.h"

#include "LaunchPlans.h"
#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Support/Reproducer.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"

using namespace kiln;
using namespace mlir;

SmallVector<FunctionOpInterface> kiln::getEntryPoints(ModuleOp module) {
  SmallVector<FunctionOpInterface> entries;
  for (tt::FuncOp function : module.getOps<tt::FuncOp>())
    if (function.isPublic())
      entries.push_back(function);
  for (gpu::GPUModuleOp nested : module.getOps<gpu::GPUModuleOp>())
    for (gpu::GPUFuncOp function : nested.getOps<gpu::GPUFuncOp>())
      if (function.isKernel())
        entries.push_back(function);
  return entries;
}

StringRef kiln::getKernelName(FunctionOpInterface entry) {
  return simt::getKernelOf(entry);
}

Program::Program(MLIRContext *context)
    : module(ModuleOp::create(UnknownLoc::get(context))) {}

static bool hasKernel(ArrayRef<Kernel> kernels, FunctionOpInterface entry) {
  return std::ranges::find(kernels, getKernelName(entry), &Kernel::name) !=
         kernels.end();
}

LogicalResult Program::describe(FunctionOpInterface entry) {
  // A guarded variant promises more than its kernel's callers do.
  if (entry->hasAttr(simt::guardName) || hasKernel(kernels, entry))
    return success();
  FailureOr<std::vector<Argument>> arguments = getCallerArguments(entry);
  if (failed(arguments))
    return failure();
  kernels.push_back({getKernelName(entry).str(), std::move(*arguments)});
  kernels.back().specialization.guard =
      getMemRefGuard(entry, kernels.back().arguments);
  return takeSpecialization(entry, kernels.back());
}

LogicalResult Program::adopt(Operation *symbol, Operation *parent) {
  auto name =
      symbol->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  Operation *rival =
      name ? SymbolTable::lookupSymbolIn(*module, name) : nullptr;
  for (gpu::GPUModuleOp nested : module->getOps<gpu::GPUModuleOp>())
    rival = name && !rival ? nested.lookupSymbol(name) : rival;

  if (!rival) {
    Block &body = parent->getRegion(0).front();
    symbol->moveBefore(&body, body.end());
    return success();
  }
  if (OperationEquivalence::isEquivalentTo(
          symbol, rival, OperationEquivalence::IgnoreLocations))
    return success();
  InFlightDiagnostic error =
      emitError(symbol->getLoc(), "another kernel is called ")
      << name << "; only a bundle or a header holds both";
  error.attachNote(rival->getLoc()) << "the other is here";
  return error;
}

/// Makes `target` remember the chip that the code of `source` was made for.
static LogicalResult keepChip(gpu::GPUModuleOp source,
                              gpu::GPUModuleOp target) {
  const Chip *chip = simt::getChip(source), *other = simt::getChip(target);
  if (!chip)
    return success();
  if (other && other->subgroupSize != chip->subgroupSize)
    return emitError(source.getLoc(), "this code is for ")
           << chip->name << ", but an earlier module is for " << other->name;
  simt::setChip(target, *chip);
  target->setLoc(source.getLoc());
  return success();
}

LogicalResult Program::add(OwningOpRef<ModuleOp> input) {
  SmallVector<FunctionOpInterface> entries = getEntryPoints(*input);
  if (entries.empty())
    return emitError(input->getLoc(),
                     "the file has no kernel: no public tt.func, "
                     "no gpu.func marked 'kernel', and no gpu.launch");
  // Messages about the whole program point to its first input.
  if (kernels.empty())
    (*module)->setLoc(input->getLoc());
  for (FunctionOpInterface entry : entries)
    if (failed(describe(entry)))
      return failure();
  for (FunctionOpInterface entry : entries)
    if (!hasKernel(kernels, entry))
      return emitError(entry.getLoc(), "kernel '")
             << getKernelName(entry) << "' needs an entry point without a '"
             << simt::guardName << "'";

  auto pm = PassManager::on<ModuleOp>(module->getContext());
  tt::buildNormalizePipeline(pm);
  if (failed(runPasses(pm, *input)))
    return failure();

  for (tt::FuncOp kernel : llvm::to_vector(input->getOps<tt::FuncOp>()))
    if (failed(adopt(kernel, *module)))
      return failure();
  for (gpu::GPUModuleOp nested : input->getOps<gpu::GPUModuleOp>()) {
    gpu::GPUModuleOp target = getOrCreateKernelModule(*module);
    if (failed(keepChip(nested, target)))
      return failure();
    for (Operation &op : llvm::make_early_inc_range(*nested.getBody()))
      if (failed(adopt(&op, target)))
        return failure();
  }
  return success();
}

std::vector<Program> Program::split() const {
  std::vector<Program> parts;
  llvm::StringMap<size_t> places;
  for (Operation &op : getModule().getOps()) {
    auto function = dyn_cast<tt::FuncOp>(op);
    auto [place, isNew] = places.try_emplace(
        function ? getKernelName(function) : "", parts.size());
    if (isNew)
      parts.emplace_back(op.getContext())
          .getModule()
          ->setLoc(getModule().getLoc());
    parts[place->second].getModule().push_back(op.clone());
  }
  for (Program &part : parts) {
    SmallVector<StringRef> names =
        llvm::map_to_vector(getEntryPoints(*part.module), getKernelName);
    llvm::copy_if(kernels, std::back_inserter(part.kernels),
                  [&](const Kernel &kernel) {
                    return llvm::is_contained(names, kernel.name);
                  });
  }
  std::erase_if(parts,
                [](const Program &part) { return part.kernels.empty(); });
  return parts;
}

LogicalResult Program::rename(StringRef name) {
  if (kernels.size() != 1)
    return emitError(module->getLoc(),
                     "--name needs one kernel, but there are ")
           << kernels.size();
  for (FunctionOpInterface entry : getEntryPoints(*module))
    if (getKernelName(entry) == kernels.front().name)
      entry->setAttr(simt::kernelName,
                     StringAttr::get(module->getContext(), name));
  kernels.front().name = name;
  return success();
}
