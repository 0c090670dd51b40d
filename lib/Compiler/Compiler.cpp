//===- Compiler.cpp - From a program to SIMT IR ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Compiler.h"

#include "kiln/Compiler/Pipelines.h"
#include "kiln/Compiler/SetTarget.h"
#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/SIMT/Transforms/SharedMemory.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Support/Reproducer.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace kiln;
using namespace mlir;

/// Gives each entry point a symbol that every assembler takes. A kernel's last
/// variant, the general one, gets the kernel's own name where that is one.
static void nameEntryPoints(ModuleOp root) {
  llvm::StringSet<> taken;
  SmallVector<FunctionOpInterface> entries = getEntryPoints(root);
  for (auto symbol : getOrCreateKernelModule(root).getOps<SymbolOpInterface>())
    if (!llvm::is_contained(entries, symbol.getOperation()))
      taken.insert(symbol.getName());
  for (FunctionOpInterface entry : llvm::reverse(entries)) {
    StringRef name = getKernelName(entry);
    std::string stem = name.str();
    std::ranges::replace_if(stem, std::not_fn(llvm::isAlnum), '_');
    // Libraries and assemblers keep these names for themselves.
    if (stem.empty() || stem.starts_with("__") || llvm::isDigit(stem.front()) ||
        llvm::is_contained({"_", "printf", "vprintf", "WARP_SZ"}, stem))
      stem.insert(0, "kernel_");

    std::string symbol = stem;
    for (unsigned number = 1; !taken.insert(symbol).second; ++number)
      symbol = stem + "_" + std::to_string(number);
    if (symbol != name)
      entry->setAttr(simt::kernelName,
                     StringAttr::get(root.getContext(), name));
    entry.setName(symbol);
  }
}

/// For each kernel whose plans have not fitted, the shared memory of its next.
using SharedLimits = llvm::StringMap<unsigned>;

static OwningOpRef<ModuleOp> lowerOnce(const Program &program, const Chip &chip,
                                       const CompileOptions &options,
                                       const SharedLimits &limits) {
  OwningOpRef<ModuleOp> root = program.getModule().clone();
  MLIRContext *context = root->getContext();
  context->loadDialect<simt::SIMTDialect, tile::TileDialect>();
  getOrCreateKernelModule(*root);
  tile::Plan request = options.request;
  // An old assembler cannot read from vISA's text that it needs the large file.
  if (options.target.viaVISA && chip.vendor == Vendor::Intel)
    request.largeRegisters = request.largeRegisters.value_or(false);
  if (failed(setTarget(*root, chip, request)))
    return nullptr;
  for (tt::FuncOp kernel : root->getOps<tt::FuncOp>()) {
    if (unsigned bytes = limits.lookup(getKernelName(kernel)))
      tile::setInPlan(
          kernel, &tile::Plan::sharedBytes,
          std::min(bytes, tile::getPlan(kernel).sharedBytes.value_or(bytes)));
    if (options.remarks)
      tile::requestRemarks(kernel);
  }

  auto pm = PassManager::on<ModuleOp>(context);
  if (!getOrCreateKernelModule(*root).getBody()->empty())
    buildGPUToSIMTPipeline(pm);
  buildTTToTilePipeline(pm, options.plainABI, options.cooperative);
  buildTileToGPUPipeline(pm, options.plainABI);
  if (failed(runPasses(pm, *root, options.verifyEach)))
    return nullptr;
  return root;
}

/// Halves the shared memory of the kernels in `root` that the chip cannot hold.
/// Returns whether any has a leaner plan left to try.
static bool tightenLimits(ModuleOp root, const Program &program,
                          const Chip &chip, SharedLimits &limits) {
  // Below this share, the plan's buffers are not what fills the memory.
  constexpr unsigned leastShare = 16;
  bool hasNext = false;
  for (gpu::GPUFuncOp entry :
       getOrCreateKernelModule(root).getOps<gpu::GPUFuncOp>()) {
    StringRef name = getKernelName(entry);
    auto isPlanned = [&](tt::FuncOp kernel) {
      return getKernelName(kernel) == name;
    };
    if (simt::hasFallback(entry) || simt::fitsSharedMemory(entry) ||
        llvm::none_of(program.getModule().getOps<tt::FuncOp>(), isPlanned))
      continue;
    unsigned bytes = (limits.contains(name) ? limits.at(name)
                                            : chip.maxSharedBytesPerBlock) /
                     2;
    if (bytes < chip.maxSharedBytesPerBlock / leastShare)
      continue;
    limits[name] = bytes;
    hasNext = true;
  }
  return hasNext;
}

FailureOr<LoweredProgram> LoweredProgram::lower(const Program &program,
                                                const Chip &chip,
                                                const CompileOptions &options) {
  // Only the plan that is kept has remarks.
  CompileOptions quiet = options;
  quiet.remarks = false;
  SharedLimits limits;
  OwningOpRef<ModuleOp> root;
  do
    root = lowerOnce(program, chip, quiet, limits);
  while (root && tightenLimits(*root, program, chip, limits));
  if (root && options.remarks)
    root = lowerOnce(program, chip, options, limits);
  if (!root)
    return failure();
  nameEntryPoints(*root);
  return LoweredProgram(std::move(root), chip, options);
}

LogicalResult LoweredProgram::finish() {
  auto pm = PassManager::on<ModuleOp>(root->getContext());
  buildFinishGPUPipeline(pm, options.allowFma, options.allowFtz);
  return runPasses(pm, *root, options.verifyEach);
}

gpu::GPUModuleOp LoweredProgram::getModule() const {
  return getOrCreateKernelModule(*root);
}
