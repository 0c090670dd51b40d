//===- SIMTToSPIRV.cpp - SIMT to LLVM, for SPIR-V -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToSPIRV/SIMTToSPIRV.h"

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "kiln/Target/SPIRV/LargeRegisters.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTSIMTTOSPIRVPASS
#include "kiln/Conversion/SIMTToSPIRV/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;
using kiln::spirv::callBuiltin;
using kiln::spirv::getUnwidened;
using kiln::spirv::Signedness;

namespace {
class SPIRVHooks : public VendorHooks {
public:
  SPIRVHooks(MLIRContext *context, const Chip &chip)
      : context(context), chip(chip) {}

  LogicalResult checkSupported(Operation *op) const override {
    // Those of kernels are gone.
    if (isa<simt::AssertOp, simt::SharedAllocOp>(op))
      return emitError(op->getLoc(), "on ")
             << chip.name << ", only a kernel itself can use '" << op->getName()
             << "'";
    using enum arith::AtomicRMWKind;
    if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
        atomic && llvm::is_contained({maximumf, maxnumf, minimumf, minnumf},
                                     atomic.getKind()))
      return emitError(op->getLoc())
             << chip.name << " has no atomic '"
             << stringifyEnum(atomic.getKind()) << "' of "
             << simt::getBitWidth(atomic.getType()) << " bits";
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      if (failed(checkFunction(function)))
        return failure();
    return checkTypes(op);
  }

  void populatePatterns(const LLVMTypeConverter &converter,
                        RewritePatternSet &patterns) const override {
    populateSIMTToSPIRVConversionPatterns(converter, patterns, chip);
  }

  void markKernel(LLVM::LLVMFuncOp function, ArrayRef<int32_t> blockSize,
                  std::optional<unsigned>) const override {
    function.setCConv(LLVM::CConv::SPIR_KERNEL);
    function.setIntelReqdSubGroupSize(chip.subgroupSize);
    if (!blockSize.empty())
      function.setReqdWorkGroupSize(blockSize);
  }

  Value readIndex(ImplicitLocOpBuilder &b, IndexKind kind, gpu::Dimension axis,
                  LLVM::ConstantRangeAttr) const override {
    static constexpr std::array builtins = {"get_local_id", "get_group_id",
                                            "get_local_size", "get_num_groups"};
    Value index = callBuiltin(
        b, builtins[llvm::to_underlying(kind)], b.getI64Type(),
        createLLVMInt(b, 32, llvm::to_underlying(axis)), Signedness::Unsigned);
    return LLVM::TruncOp::create(b, b.getI32Type(), index);
  }

  std::string getMathSymbol(StringRef function) const override {
    return spirv::getMathBuiltin(context, function);
  }

  bool hasMathFunction(StringRef function) const override {
    // Its composition works in f64.
    if (function == "frsqrt_rn")
      return chip.hasFloat64;
    return !getMathSymbol(function).empty() ||
           spirv::hasMathFormula(function) || canComposeMathFunction(function);
  }

  StringRef getSyncScope(simt::Scope scope) const override {
    if (scope == simt::Scope::System)
      return "";
    return scope == simt::Scope::Block ? "workgroup" : "device";
  }

  unsigned getPrivateAddressSpace() const override { return 0; }

private:
  static LogicalResult checkFunction(FunctionOpInterface function) {
    StringRef name = function.getName();
    if (function.isExternal())
      return emitError(function.getLoc(), "'") << name << "' has no body";
    if (name.empty() || name == "printf" || name.starts_with("llvm.") ||
        name.starts_with("__spirv_") || name.starts_with("__builtin_") ||
        name.starts_with("__kiln_"))
      return emitError(function.getLoc(), "'")
             << name << "' cannot name a function in SPIR-V";
    return success();
  }

  bool hasType(Type type) const {
    Type element = getElementTypeOrSelf(getElementTypeOrSelf(type));
    if (element.isF64())
      return chip.hasFloat64;
    return !element.isInteger() ||
           llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              element.getIntOrFloatBitWidth());
  }

  /// An error at a constant would have no place, so its users are blamed. A
  /// float that is widened only to be printed stays as it is.
  LogicalResult checkTypes(Operation *op) const {
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        (isa<arith::ExtFOp>(op) &&
         llvm::all_of(op->getUsers(), llvm::IsaPred<simt::PrintOp>)))
      return success();
    SmallVector<Type> types(op->getResultTypes());
    for (Value operand : op->getOperands())
      if (!isa<simt::PrintOp>(op) || !getUnwidened(operand))
        types.push_back(operand.getType());
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      llvm::append_range(types, llvm::make_filter_range(
                                    function.getArgumentTypes(),
                                    std::not_fn(llvm::IsaPred<MemRefType>)));
    for (Type type : types)
      if (!hasType(type))
        return emitError(op->getLoc())
               << chip.name << " has no "
               << getElementTypeOrSelf(getElementTypeOrSelf(type));
    return success();
  }

  MLIRContext *context;
  const Chip &chip;
};
} // namespace

/// A builtin that is neither collective nor `printf` is a pure function.
static void describeCall(LLVM::CallOp call) {
  StringRef callee = call.getCallee().value_or("");
  auto function = SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
      call, StringAttr::get(call.getContext(), callee));
  if (!function || !function.isExternal())
    return;
  function.setNoUnwind(true);
  if (call.getConvergent() || function.isVarArg())
    return;
  function.setWillReturn(true);
  function.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
      call.getContext(),
      SmallVector<LLVM::ModRefInfo>(6, LLVM::ModRefInfo::NoModRef)));
}

bool kiln::fitsLargeRegisters(gpu::GPUFuncOp kernel, const Chip &chip) {
  std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize();
  if (!block || simt::getOccupancy(kernel))
    return false;
  uint64_t threads = llvm::alignTo(llvm::product_of(*block), chip.subgroupSize);
  return threads * simt::getMinBlocks(kernel).value_or(1) *
             chip.largeRegistersPerThread <=
         chip.registersPerCU;
}

namespace {
struct ConvertSIMTToSPIRVPass
    : kiln::impl::ConvertSIMTToSPIRVPassBase<ConvertSIMTToSPIRVPass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = requireChipOf(module, Vendor::Intel);
    if (!chip)
      return signalPassFailure();
    SmallVector<StringAttr> mayUseLargeGRF;
    for (gpu::GPUFuncOp kernel : module.getOps<gpu::GPUFuncOp>())
      if (fitsLargeRegisters(kernel, *chip))
        mayUseLargeGRF.push_back(kernel.getNameAttr());
    if (failed(spirv::prepareKernels(module, keepPredicates)) ||
        failed(convertSIMTToLLVM(module, SPIRVHooks(&getContext(), *chip))))
      return signalPassFailure();
    module.walk(describeCall);
    SymbolTable symbols(module);
    for (StringAttr name : mayUseLargeGRF)
      symbols.lookup<LLVM::LLVMFuncOp>(name).setPassthroughAttr(
          Builder(module).getStrArrayAttr({spirv::largeRegistersName}));
  }
};
} // namespace

void kiln::populateSIMTToSPIRVConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  spirv::populateCommunicationPatterns(converter, patterns, chip);
  spirv::populateDebuggingPatterns(converter, patterns, chip);
  spirv::populateMathPatterns(converter, patterns, chip);
  spirv::populateMatrixPatterns(converter, patterns, chip);
}
