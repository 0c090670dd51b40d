//===- SIMTToLLVM.cpp - SIMT to the LLVM dialect --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"

#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;

static LogicalResult checkMathCall(Operation *op, StringRef function) {
  FunctionType expected = getMathFunctionType(op->getContext(), function);
  if (!expected)
    return emitError(op->getLoc(), "unknown math function '")
           << function << "'";
  auto given = FunctionType::get(op->getContext(), op->getOperandTypes(),
                                 op->getResultTypes());
  if (given != expected)
    return emitError(op->getLoc(), "math function '")
           << function << "' has the type " << expected << ", not " << given;
  return success();
}

static LogicalResult checkClusters(gpu::GPUFuncOp kernel, const Chip &chip) {
  std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownClusterSize();
  if (!sizes)
    return success();
  if (!chip.maxClusterBlocks)
    return emitError(kernel.getLoc(), "cannot compile clusters for ")
           << chip.name;
  double blocks = 1;
  for (int32_t size : *sizes)
    blocks *= std::max(size, 0);
  if (blocks < 1 || blocks > chip.maxClusterBlocks)
    return emitError(kernel.getLoc(), "a cluster must have 1 to ")
           << chip.maxClusterBlocks << " blocks";
  return success();
}

/// LLVM packs the bits of a vector, and pads it to a power of two.
static uint64_t getElementBytes(MemRefType array) {
  Type element = array.getElementType();
  auto vector = dyn_cast<VectorType>(element);
  uint64_t bits =
      (vector ? vector.getNumElements() : 1) *
      mlir::DataLayout().getTypeSizeInBits(getElementTypeOrSelf(element));
  return llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8));
}

/// Counts the arrays that the kernel declares or names, beside the buffers that
/// the compiler has placed. Padding is left to the back end.
static LogicalResult checkSharedMemory(gpu::GPUFuncOp kernel,
                                       const Chip &chip) {
  SmallVector<Type> arrays(
      ValueRange(kernel.getWorkgroupAttributions()).getTypes());
  DenseSet<StringRef> named;
  kernel.walk([&](memref::GetGlobalOp global) {
    if (simt::isShared(global.getType()) &&
        named.insert(global.getName()).second)
      arrays.push_back(global.getType());
  });
  uint64_t bytes = simt::getSharedBytes(kernel);
  for (Type type : arrays)
    if (auto array = dyn_cast<MemRefType>(type);
        array && array.hasStaticShape() &&
        getElementTypeOrSelf(array.getElementType()).isIntOrIndexOrFloat())
      bytes += array.getNumElements() * getElementBytes(array);
  if (bytes <= chip.maxSharedBytesPerBlock)
    return success();
  return emitError(kernel.getLoc(), "the kernel needs ")
         << bytes << " bytes of shared memory, and " << chip.name << " has "
         << chip.maxSharedBytesPerBlock << "; use smaller arrays";
}

/// Refuses a kernel that would compile, but that no launch could call.
static LogicalResult checkLaunchable(gpu::GPUFuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  double threads = 1;
  for (int32_t size : kernel.getKnownBlockSize().value_or(ArrayRef<int32_t>()))
    threads *= size;
  if (threads < 1 || threads > chip.maxBlockThreads)
    return emitError(kernel.getLoc(), "a block must have 1 to ")
           << chip.maxBlockThreads << " threads on " << chip.name;
  // A launch passes a byte for each element, where LLVM expects a bit.
  for (Type type : kernel.getArgumentTypes())
    if (isa<VectorType>(type) && getElementTypeOrSelf(type).isInteger(1))
      return emitError(kernel.getLoc(), "a kernel cannot take ")
             << type << "; pass a vector of i8";
  return failure(failed(checkClusters(kernel, chip)) ||
                 failed(checkSharedMemory(kernel, chip)));
}

static LogicalResult refuse(Operation *op, const Chip &chip) {
  return emitError(op->getLoc(), "cannot compile '")
         << op->getName() << "' for " << chip.name;
}

static bool isVendorOp(Operation *op, const VendorHooks &hooks) {
  return op->getName().getDialectNamespace() == hooks.getDialect();
}

/// Explains the failures that users can do something about.
static LogicalResult checkConvertible(Operation *op, const Chip &chip,
                                      const VendorHooks &hooks) {
  // Only those that the patterns create are known to suit the chip.
  if (isVendorOp(op, hooks))
    return refuse(op, chip);
  if (auto assembly = dyn_cast<simt::InlineAsmOp>(op);
      assembly && !chip.hasInlineAssembly)
    return emitError(op->getLoc(), "cannot compile the inline assembly '")
           << assembly.getAssembly().trim() << "' for " << chip.name
           << "; Kiln takes only PTX, for NVIDIA's chips";
  if (auto call = dyn_cast<simt::MathOp>(op)) {
    if (failed(checkMathCall(op, call.getFunction())))
      return failure();
    if (!hooks.hasMathFunction(call.getFunction()))
      return emitError(op->getLoc(), "math function '")
             << call.getFunction() << "' is not available on " << chip.name;
  }
  if (auto power = dyn_cast<math::FPowIOp>(op))
    return checkMathCall(op, power.getType().isF32() ? "powif" : "powi");
  if (auto alloc = dyn_cast<simt::SharedAllocOp>(op);
      alloc && !alloc.getOffset())
    return emitError(op->getLoc(), "shared memory has not been placed");
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
      kernel && kernel.isKernel() && failed(checkLaunchable(kernel)))
    return failure();
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    for (Type type : function.getArgumentTypes()) {
      auto memref = dyn_cast<BaseMemRefType>(type);
      if (memref && !LLVMTypeConverter::canConvertToBarePtr(memref))
        return emitError(op->getLoc(), "a memref is passed as a bare pointer, "
                                       "and needs a static shape and layout: ")
               << type;
    }
  }
  return success();
}

/// Turns workgroup attributions into globals, and private ones into allocas.
static void materializeAttributions(gpu::GPUFuncOp function,
                                    SymbolTable &symbols) {
  Block &entry = function.getBody().front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &entry);
  for (BlockArgument buffer : function.getWorkgroupAttributions()) {
    auto type = cast<MemRefType>(buffer.getType());
    OpBuilder detached(b.getContext());
    auto global = memref::GlobalOp::create(
        detached, buffer.getLoc(), "__kiln_workgroup",
        b.getStringAttr("private"), type, b.getUnitAttr(), /*constant=*/false,
        b.getI64IntegerAttr(simt::getChip(function)->maxAccessBytes));
    StringAttr name = symbols.insert(global, Block::iterator(function));
    buffer.replaceAllUsesWith(
        memref::GetGlobalOp::create(b, type, name.getValue()));
  }
  for (BlockArgument buffer : function.getPrivateAttributions())
    buffer.replaceAllUsesWith(
        memref::AllocaOp::create(b, cast<MemRefType>(buffer.getType())));
  unsigned parameters = function.getFunctionType().getNumInputs();
  entry.eraseArguments(parameters, entry.getNumArguments() - parameters);
  function->removeAttr(function.getNumWorkgroupAttributionsAttrName());
}

/// Whether some vendor lowers `op` with a branch.
static bool mayBranch(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<simt::LoadOp, simt::StoreOp, simt::AtomicRMWOp, simt::AtomicCASOp>(
          [](auto access) { return access.getPredicate() != nullptr; })
      .Default(isa<simt::AssertOp>(op));
}

/// A pattern that branches around an access moves all the later ops of its
/// block, and the conversion records each move. Cutting long blocks first, from
/// their ends, keeps that linear. LLVM joins the pieces again.
static void splitLongBlocks(gpu::GPUFuncOp function) {
  constexpr unsigned longestTail = 256;
  for (Block *block :
       llvm::to_vector(llvm::make_pointer_range(function.getBody()))) {
    SmallVector<Operation *> cuts;
    unsigned tail = 0;
    for (Operation &op : llvm::reverse(*block)) {
      if (++tail > longestTail && mayBranch(&op)) {
        cuts.push_back(&op);
        tail = 0;
      }
    }
    for (Operation *op : cuts) {
      Block *rest = block->splitBlock(op);
      auto b = ImplicitLocOpBuilder::atBlockEnd(op->getLoc(), block);
      LLVM::BrOp::create(b, rest);
    }
  }
}

static unsigned convertAddressSpace(gpu::AddressSpace space,
                                    const VendorHooks &hooks) {
  switch (space) {
  case gpu::AddressSpace::Global:
    return simt::globalSpace;
  case gpu::AddressSpace::Workgroup:
    return simt::sharedSpace;
  case gpu::AddressSpace::Private:
    return hooks.getPrivateAddressSpace();
  }
  llvm_unreachable("unknown address space");
}

static LogicalResult applyPatterns(gpu::GPUModuleOp module,
                                   const VendorHooks &hooks) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  options.allocLowering = LowerToLLVMOptions::AllocLowering::None;
  LLVMTypeConverter converter(context, options);
  converter.addTypeAttributeConversion(
      [&](BaseMemRefType, gpu::AddressSpaceAttr space) {
        return Builder(context).getI64IntegerAttr(
            convertAddressSpace(space.getValue(), hooks));
      });

  RewritePatternSet patterns(context);
  hooks.populatePatterns(converter, patterns);
  populateSIMTToLLVMConversionPatterns(converter, patterns, hooks);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  LLVMConversionTarget target(*context);
  target.addLegalDialect(hooks.getDialect());
  return applyPartialConversion(module, target, std::move(patterns), config);
}

const Chip *kiln::requireChipOf(gpu::GPUModuleOp module, Vendor vendor) {
  const Chip *chip = simt::requireChip(module);
  if (!chip || chip->vendor == vendor)
    return chip;
  emitError(module.getLoc(),
            "this conversion is for another vendor's chips, not for ")
      << chip->name;
  return nullptr;
}

LogicalResult kiln::convertSIMTToLLVM(gpu::GPUModuleOp module,
                                      const VendorHooks &hooks) {
  const Chip *chip = simt::requireChip(module);
  auto check = [&](Operation *op) {
    return WalkResult(success(succeeded(checkConvertible(op, *chip, hooks)) &&
                              succeeded(hooks.checkSupported(op))));
  };
  if (!chip || module.walk(check).wasInterrupted())
    return failure();

  SymbolTable symbols(module);
  for (gpu::GPUFuncOp function : module.getOps<gpu::GPUFuncOp>()) {
    materializeAttributions(function, symbols);
    splitLongBlocks(function);
  }
  if (failed(applyPatterns(module, hooks)))
    return failure();

  // The casts that remain belong to ops that did not convert.
  WalkResult leftovers = module.getBody()->walk([&](Operation *op) {
    if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()) ||
        isVendorOp(op, hooks) || isa<UnrealizedConversionCastOp>(op))
      return WalkResult::advance();
    return WalkResult(refuse(op, *chip));
  });
  return failure(leftovers.wasInterrupted());
}
