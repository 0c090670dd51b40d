//===- Compiler.cpp - From a program to a bundle --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Compiler.h"

#include "kiln/Compiler/Pipelines.h"
#include "kiln/Compiler/SetTarget.h"
#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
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
  for (FunctionOpInterface entry : llvm::reverse(entries)) {
    StringRef name = getKernelName(entry);
    std::string stem = name.str();
    std::ranges::replace_if(stem, std::not_fn(llvm::isAlnum), '_');
    // Libraries keep the names that start with two underscores, and one more.
    if (stem.empty() || stem == "_" || stem.starts_with("__") ||
        stem == "vprintf" || llvm::isDigit(stem.front()))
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

FailureOr<LoweredProgram> LoweredProgram::lower(const Program &program,
                                                const Chip &chip,
                                                const CompileOptions &options) {
  OwningOpRef<ModuleOp> root = program.getModule().clone();
  MLIRContext *context = root->getContext();
  context->loadDialect<simt::SIMTDialect, tile::TileDialect>();
  getOrCreateKernelModule(*root);
  if (failed(setTarget(*root, chip, options.numWarps)))
    return failure();

  if (options.remarks)
    llvm::for_each(root->getOps<tt::FuncOp>(), tile::requestRemarks);

  auto pm = PassManager::on<ModuleOp>(context);
  buildTTToTilePipeline(pm, options.plainABI, options.numStages);
  buildTileToGPUPipeline(pm, options.plainABI);
  if (failed(runPasses(pm, *root, options.verifyEach)))
    return failure();
  nameEntryPoints(*root);
  return LoweredProgram(std::move(root), chip, options);
}

LogicalResult LoweredProgram::finish() {
  auto pm = PassManager::on<ModuleOp>(root->getContext());
  buildFinishGPUPipeline(pm);
  return runPasses(pm, *root, options.verifyEach);
}

gpu::GPUModuleOp LoweredProgram::getModule() const {
  return getOrCreateKernelModule(*root);
}

static FailureOr<Expr> parseExpr(Operation *op, StringAttr text) {
  llvm::Expected<Expr> expr = Expr::parse(text);
  if (!expr)
    return emitError(op->getLoc(), llvm::toString(expr.takeError()));
  return *expr;
}

static FailureOr<Param> getParam(gpu::GPUFuncOp entry, unsigned position) {
  if (simt::TensorMapAttr map = simt::getTensorMap(entry.getArgument(position)))
    return Param::tensorMap(map.getMap());
  auto text = entry.getArgAttrOfType<StringAttr>(position, simt::paramName);
  if (!text)
    return Param::argument(
        position - llvm::count_if(entry.getArguments().take_front(position),
                                  simt::getTensorMap));
  FailureOr<Expr> value = parseExpr(entry, text);
  if (failed(value))
    return failure();
  for (Expr::Input input : value->getInputs())
    if (value->str() == Expr::arg(input.argument).str())
      return Param::argument(input.argument);
  return entry.getArgument(position).getType().isInteger(32)
             ? Param::i32(*value)
             : Param::i64(*value);
}

/// The shared memory of `entry`, less the unused end of its last buffer.
static FailureOr<Expr> getSharedBytes(gpu::GPUFuncOp entry) {
  uint64_t most = simt::getSharedBytes(entry);
  for (simt::SharedAllocOp alloc : entry.getOps<simt::SharedAllocOp>()) {
    auto text = alloc->getAttrOfType<StringAttr>(simt::neededBytesName);
    uint64_t offset = alloc.getOffset().value_or(0);
    if (!text || offset + alloc.getBytes() != most)
      continue;
    FailureOr<Expr> needed = parseExpr(alloc, text);
    if (failed(needed))
      return failure();
    return *needed + static_cast<int64_t>(offset);
  }
  return Expr(static_cast<int64_t>(most));
}

FailureOr<KernelTarget> LoweredProgram::getLaunchPlan(StringRef name) const {
  KernelTarget target{.chip = chip->name.str()};
  for (gpu::GPUFuncOp entry : getModule().getOps<gpu::GPUFuncOp>()) {
    if (!entry.isKernel() || getKernelName(entry) != name)
      continue;
    FailureOr<Expr> sharedBytes = getSharedBytes(entry);
    if (failed(sharedBytes))
      return failure();
    Variant variant{.entry = entry.getName().str(),
                    .sharedBytes = *sharedBytes,
                    .maxGrid = chip->maxGrid,
                    .cooperative = options.cooperative,
                    .pdl = options.pdl};
    if (std::optional<ArrayRef<int32_t>> block = entry.getKnownBlockSize())
      llvm::copy(*block, variant.block.emplace().begin());
    if (std::optional<ArrayRef<int32_t>> cluster =
            entry.getKnownClusterSize()) {
      llvm::copy(*cluster, variant.cluster.emplace().begin());
      for (auto [most, size] : llvm::zip(variant.maxGrid, *cluster))
        most -= most % std::max(size, 1);
    }
    if (auto text = entry->getAttrOfType<StringAttr>(simt::guardName)) {
      FailureOr<Expr> guard = parseExpr(entry, text);
      if (failed(guard))
        return failure();
      variant.guard = *guard;
    }
    if (auto text = entry->getAttrOfType<StringAttr>(simt::blocksName)) {
      FailureOr<Expr> blocks = parseExpr(entry, text);
      if (failed(blocks))
        return failure();
      variant.grid = {*blocks, 1, 1};
    }
    for (unsigned position = 0; position < entry.getNumArguments();
         ++position) {
      FailureOr<Param> param = getParam(entry, position);
      if (failed(param))
        return failure();
      variant.params.push_back(*param);
    }
    target.variants.push_back(std::move(variant));
  }
  return target;
}
