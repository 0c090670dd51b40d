//===- TileToGPU.cpp - From tiles to threads ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTTILETOGPUPASS
#include "kiln/Conversion/TileToGPU/Passes.h.inc"
} // namespace kiln

using namespace kiln;
using namespace mlir;

Distribution::Distribution(tt::FuncOp kernel, const Chip &chip,
                           Partition partition)
    : chip(chip), partition(partition), kernel(kernel), analysis(kernel) {
  kernel.walk([&](Operation *op) {
    auto mma = dyn_cast<tile::MmaOp>(op);
    hasAsyncMma |=
        mma ? mma.getInstruction().isAsync : isa<tile::TmemMmaOp>(op);
  });
  addConversion([](Type type) { return type; });
  addConversion([](tt::PointerType pointer) {
    return LLVM::LLVMPointerType::get(pointer.getContext(),
                                      pointer.getAddressSpace());
  });
  addConversion([](tile::SharedType shared) {
    return LLVM::LLVMPointerType::get(shared.getContext(), simt::sharedSpace);
  });
  addConversion([](tile::TmemType tmem) {
    return IntegerType::get(tmem.getContext(), 32);
  });
  addConversion([this](RankedTensorType tile) {
    return VectorType::get(
        tile::getLayout(tile, this->partition).size(Level::Register),
        convertType(tile.getElementType()));
  });
  auto cast = [](OpBuilder &builder, Type type, ValueRange inputs,
                 Location loc) {
    return UnrealizedConversionCastOp::create(builder, loc, type, inputs)
        .getResult(0);
  };
  addSourceMaterialization(cast);
  addTargetMaterialization(cast);
}

void kiln::populateTileToGPUPatterns(const Distribution &distribution,
                                     RewritePatternSet &patterns) {
  populateDivisionPatterns(distribution, patterns);
  populateIndexPatterns(distribution, patterns);
  populateSelectPatterns(distribution, patterns);
  populateElementwisePatterns(distribution, patterns);
  populateShapePatterns(distribution, patterns);
  populateMemoryPatterns(distribution, patterns);
  populateBlockPatterns(distribution, patterns);
  populateSpillPatterns(distribution, patterns);
  populateAtomicPatterns(distribution, patterns);
  populateCombiningPatterns(distribution, patterns);
  populateMatrixPatterns(distribution, patterns);
  populatePipelinePatterns(distribution, patterns);
  populateTensorMemoryPatterns(distribution, patterns);
  populateProgramPatterns(distribution, patterns);
}

gpu::GPUModuleOp kiln::getOrCreateKernelModule(ModuleOp module) {
  for (gpu::GPUModuleOp existing : module.getOps<gpu::GPUModuleOp>())
    return existing;
  module.getContext()->loadDialect<gpu::GPUDialect>();
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  return gpu::GPUModuleOp::create(builder, module.getLoc(), "kiln.kernels");
}

static LogicalResult distributeBody(tt::FuncOp kernel,
                                    const Distribution &distribution) {
  WalkResult unplaced = kernel.walk([](tile::MmaOp mma) -> WalkResult {
    if (mma.getInstruction().usesTensorMemory)
      return mma.emitOpError("needs 'tile-use-tensor-memory' first");
    return success();
  });
  if (unplaced.wasInterrupted())
    return failure();

  MLIRContext *context = kernel.getContext();
  ConversionTarget target(*context);
  target.addIllegalDialect<tt::TTDialect, tile::TileDialect>();
  target.addLegalOp<tt::FuncOp, tt::ReturnOp, UnrealizedConversionCastOp>();
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return distribution.isLegal(op); });

  RewritePatternSet patterns(context);
  populateTileToGPUPatterns(distribution, patterns);
  scf::populateSCFStructuralTypeConversionsAndLegality(distribution, patterns,
                                                       target);
  return applyFullConversion(kernel, target, std::move(patterns));
}

namespace {

/// Moves a distributed body into a gpu.func, and gives it its parameters.
class EntryBuilder {
public:
  EntryBuilder(tt::FuncOp kernel, gpu::GPUModuleOp module,
               const Distribution &distribution);

  /// Makes block ids count from the origin of the whole grid.
  void virtualizeGrid(unsigned axis);

private:
  Value addParameter(Type type, const Twine &expression);

  gpu::GPUFuncOp entry;
};

struct ConvertTileToGPU
    : kiln::impl::ConvertTileToGPUPassBase<ConvertTileToGPU> {
  using Base::Base;
  void runOnOperation() override;
};

} // namespace

Value EntryBuilder::addParameter(Type type, const Twine &expression) {
  Builder builder(entry);
  unsigned position = entry.getNumArguments();
  DictionaryAttr attributes = builder.getDictionaryAttr(
      builder.getNamedAttr(simt::paramName, builder.getStringAttr(expression)));
  (void)entry.insertArgument(position, type, attributes, entry.getLoc());
  return entry.getArgument(position);
}

EntryBuilder::EntryBuilder(tt::FuncOp kernel, gpu::GPUModuleOp module,
                           const Distribution &distribution) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), module.getBody());
  entry =
      gpu::GPUFuncOp::create(b, kernel.getName(), b.getFunctionType({}, {}));
  entry->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  entry.setKnownBlockSize(ArrayRef<int32_t>{
      static_cast<int32_t>(distribution.getBlockThreads()), 1, 1});
  tile::Plan plan = tile::getPlan(kernel);
  if (plan.blocks)
    simt::setMinBlocks(entry, *plan.blocks);
  if (std::optional<int32_t> blocks =
          plan.cluster ? plan.cluster : plan.multicast)
    entry.setKnownClusterSize(ArrayRef{*blocks, 1, 1});
  if (plan.producerWarps)
    entry->setAttr(simt::consumerThreadsName,
                   b.getI32IntegerAttr(distribution.partition.threads()));
  for (NamedAttribute attribute : kernel->getDiscardableAttrs())
    if (isa_and_present<simt::SIMTDialect>(attribute.getNameDialect()))
      entry->setAttr(attribute.getName(), attribute.getValue());

  b.setInsertionPointToEnd(&entry.front());
  for (BlockArgument argument : kernel.getArguments()) {
    unsigned position = argument.getArgNumber();
    auto given =
        kernel.getArgAttrOfType<StringAttr>(position, tt::kParamAttrName);
    Value parameter = addParameter(
        distribution.convertType(argument.getType()),
        given ? given.str() : llvm::formatv("arg({0})", position).str());
    parameter.setLoc(argument.getLoc());
    if (Attribute hint = kernel.getArgAttr(position, tt::kDivisibilityAttrName))
      entry.setArgAttr(position, tt::kDivisibilityAttrName, hint);
    if (Attribute map = simt::getTensorMap(argument))
      entry.setArgAttrs(position, b.getNamedAttr(simt::tensorMapName, map));
    if (parameter.getType() != argument.getType())
      parameter =
          UnrealizedConversionCastOp::create(b, argument.getType(), parameter)
              .getResult(0);
    argument.replaceAllUsesWith(parameter);
  }
  kernel.front().getTerminator()->erase();
  entry.front().getOperations().splice(entry.front().end(),
                                       kernel.front().getOperations());
  gpu::ReturnOp::create(b);

  SmallVector<UnrealizedConversionCastOp> casts;
  entry.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
}

void EntryBuilder::virtualizeGrid(unsigned axis) {
  Type i32 = IntegerType::get(entry.getContext(), 32);
  Value origin = addParameter(i32, "origin(" + Twine(axis) + ")"), size;
  auto dimension = static_cast<gpu::Dimension>(axis);
  entry.walk([&](arith::IndexCastUIOp cast) {
    OpBuilder builder(cast->getContext());
    builder.setInsertionPointAfter(cast);
    if (auto id = cast.getIn().getDefiningOp<gpu::BlockIdOp>();
        id && id.getDimension() == dimension) {
      auto sum = arith::AddIOp::create(builder, cast.getLoc(), cast, origin);
      cast.getResult().replaceAllUsesExcept(sum, sum);
    } else if (auto count = cast.getIn().getDefiningOp<gpu::GridDimOp>();
               count && count.getDimension() == dimension) {
      size =
          size ? size : addParameter(i32, simt::getBlocks(entry, axis).str());
      cast.replaceAllUsesWith(size);
    }
  });
}

void ConvertTileToGPU::runOnOperation() {
  ModuleOp module = getOperation();
  auto kernels = llvm::to_vector(module.getOps<tt::FuncOp>());
  if (kernels.empty())
    return;
  const Chip *chip = simt::requireChip(module);
  if (!chip)
    return signalPassFailure();

  gpu::GPUModuleOp gpuModule = getOrCreateKernelModule(module);
  simt::setChip(gpuModule, *chip);

  for (tt::FuncOp kernel : kernels) {
    FailureOr<Partition> partition = tile::requireLayouts(kernel);
    if (failed(partition))
      return signalPassFailure();
    repeatComparisons(kernel);
    Distribution distribution(kernel, *chip, *partition);
    if (failed(distributeBody(kernel, distribution)))
      return signalPassFailure();

    hoistReciprocals(kernel);

    EntryBuilder entry(kernel, gpuModule, distribution);
    for (unsigned axis = 0; axis < 3; ++axis)
      if (!plainABI && tile::getMaxPrograms(kernel, axis) > chip->maxGrid[axis])
        entry.virtualizeGrid(axis);
    kernel.erase();
  }
}
