//===- SIMTToSPIRV.cpp - Level 3 to LLVM, for SPIR-V ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToSPIRV/SIMTToSPIRV.h"

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTSIMTTOSPIRVPASS
#include "kiln/Conversion/SIMTToSPIRV/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;
using kiln::spirv::callBuiltin;
using kiln::spirv::Signedness;

/// Calls a builtin that several threads execute together.
static Value callCollective(ImplicitLocOpBuilder &b, StringRef name,
                            Type resultType, ValueRange args,
                            Signedness signedness = Signedness::Unsigned) {
  Value result = callBuiltin(b, name, resultType, args, signedness);
  auto call = cast<LLVM::CallOp>(*std::prev(b.getInsertionPoint()));
  call.setConvergent(true);
  return result;
}

static Value shuffleXor(ImplicitLocOpBuilder &b, Value value, Value mask) {
  return callCollective(b, "sub_group_shuffle_xor", value.getType(),
                        {value, mask});
}

/// The narrower float that `value` widens, or null.
static Value getUnwidened(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? extension.getIn() : Value();
}

namespace {

//===----------------------------------------------------------------------===//
// Communication
//===----------------------------------------------------------------------===//

struct BarrierLowering : VendorPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr int localFence = 1, globalFence = 2;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callCollective(b, "barrier", nullptr,
                   createLLVMInt(b, 32, localFence | globalFence));
    rewriter.eraseOp(op);
    return success();
  }
};

struct ShuffleLowering : VendorPattern<gpu::ShuffleOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::ShuffleOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getValue().getType().isInteger(32) || !op.getValid().use_empty())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result =
        isButterfly(op)
            ? shuffleXor(b, adaptor.getValue(), adaptor.getOffset())
            : callCollective(b, "sub_group_shuffle", b.getI32Type(),
                             {adaptor.getValue(), createSource(b, op)});
    rewriter.replaceOp(op, {result, LLVM::PoisonOp::create(b, b.getI1Type())});
    return success();
  }

private:
  /// Whether all lanes swap with a partner at a constant distance.
  bool isButterfly(gpu::ShuffleOp op) const {
    APInt mask, width;
    return op.getMode() == gpu::ShuffleMode::XOR &&
           matchPattern(op.getOffset(), m_ConstantInt(&mask)) &&
           matchPattern(op.getWidth(), m_ConstantInt(&width)) &&
           mask.ult(chip.subgroupSize) && width.uge(chip.subgroupSize);
  }

  /// A lane keeps its own value if the source lies beyond the width.
  Value createSource(ImplicitLocOpBuilder &b, gpu::ShuffleOp op) const {
    Value lane = callBuiltin(b, "get_sub_group_local_id", b.getI32Type(), {});
    Value source = simt::createSourceLane(b, op, lane);
    Value width = LLVM::UMinOp::create(b, op.getWidth(),
                                       createLLVMInt(b, 32, chip.subgroupSize));
    Value isValid =
        LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ult, source, width);
    return LLVM::SelectOp::create(b, isValid, source, lane);
  }
};

/// Takes what `simt-expand-reductions` leaves: i32, over a whole subgroup.
struct SubgroupReduceLowering : VendorPattern<gpu::SubgroupReduceOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::SubgroupReduceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(32) ||
        op.getClusterSize().value_or(chip.subgroupSize) != chip.subgroupSize)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result = reduce(b, op.getOp(), adaptor.getValue());
    if (!result)
      return failure();
    rewriter.replaceOp(op, result);
    return success();
  }

private:
  Value reduce(ImplicitLocOpBuilder &b, gpu::AllReduceOperation kind,
               Value value) const {
    using enum gpu::AllReduceOperation;
    switch (kind) {
    case ADD:
    case MINSI:
    case MAXSI:
    case MINUI:
    case MAXUI: {
      StringRef name = stringifyEnum(kind);
      return callCollective(b, ("sub_group_reduce_" + name.take_front(3)).str(),
                            value.getType(), value,
                            name.ends_with("si") ? Signedness::Signed
                                                 : Signedness::Unsigned);
    }
    // Only an extension that not all runtimes have reduces by these.
    case AND:
      return reduceByShuffles<LLVM::AndOp>(b, value);
    case OR:
      return reduceByShuffles<LLVM::OrOp>(b, value);
    case XOR:
      return reduceByShuffles<LLVM::XOrOp>(b, value);
    default:
      return nullptr;
    }
  }

  template <typename OpTy>
  Value reduceByShuffles(ImplicitLocOpBuilder &b, Value value) const {
    for (unsigned mask = 1; mask < chip.subgroupSize; mask *= 2)
      value = OpTy::create(b, value,
                           shuffleXor(b, value, createLLVMInt(b, 32, mask)));
    return value;
  }
};

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

struct PrintLowering : VendorPattern<simt::PrintOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr unsigned constantSpace = 2;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> args{
        createConstantString(b, convertFormat(op.getFormat()), constantSpace)};
    for (auto [original, arg] : llvm::zip(op.getArgs(), adaptor.getArgs())) {
      args.push_back(arg);
      if (chip.hasFloat64 || !arg.getType().isF64())
        continue;
      // Without f64, OpenCL's `%f` takes an f32.
      args.back() = rewriter.getRemappedValue(getUnwidened(original));
      if (!args.back().getType().isF32())
        args.back() = LLVM::FPExtOp::create(b, b.getF32Type(), args.back());
    }
    auto printf = getOrDefineSymbol<LLVM::LLVMFuncOp>(b, "printf", [&] {
      return LLVM::LLVMFuncOp::create(
          b, "printf",
          LLVM::LLVMFunctionType::get(b.getI32Type(), args.front().getType(),
                                      /*isVarArg=*/true));
    });
    LLVM::CallOp::create(b, printf, args);
    rewriter.eraseOp(op);
    return success();
  }

private:
  /// In OpenCL a `long` has 64 bits, and there is no `long long`.
  static std::string convertFormat(StringRef format) {
    std::string result;
    bool inConversion = false;
    for (char c : format) {
      if (inConversion && c == 'l' && result.back() == 'l')
        continue;
      result += c;
      if (c == '%')
        inConversion = !inConversion;
      else if (llvm::isAlpha(c) && c != 'l')
        inConversion = false;
    }
    return result;
  }
};

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

class SPIRVHooks : public VendorHooks {
public:
  SPIRVHooks(MLIRContext *context, const Chip &chip)
      : context(context), chip(chip) {}

  LogicalResult checkSupported(Operation *op) const override {
    if (auto assembly = dyn_cast<simt::InlineAsmOp>(op))
      return emitError(op->getLoc(), "inline assembly is PTX, which ")
             << chip.name << " cannot run: '" << assembly.getAssembly() << "'";
    // Those of kernels are gone.
    if (isa<simt::AssertOp, simt::SharedAllocOp>(op))
      return emitError(op->getLoc(), "on ")
             << chip.name << ", only a kernel itself can use '" << op->getName()
             << "'";
    if (auto call = dyn_cast<simt::MathOp>(op);
        call && !hasMathFunction(call.getFunction()))
      return emitError(op->getLoc(), "the math function '")
             << call.getFunction() << "' is not available on " << chip.name;
    using enum arith::AtomicRMWKind;
    if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
        atomic && (simt::getBitWidth(atomic.getType()) < 32 ||
                   llvm::is_contained({maximumf, maxnumf, minimumf, minnumf},
                                      atomic.getKind())))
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

  StringRef getSyncScope(simt::Scope scope) const override {
    if (scope == simt::Scope::System)
      return "";
    return scope == simt::Scope::Block ? "workgroup" : "device";
  }

  unsigned getPrivateAddressSpace() const override { return 0; }

private:
  bool hasMathFunction(StringRef function) const {
    // Its composition works in f64.
    if (function == "frsqrt_rn")
      return chip.hasFloat64;
    return !getMathSymbol(function).empty() ||
           spirv::hasMathFormula(function) || canComposeMathFunction(function);
  }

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

/// Lets the code generator fuse the arithmetic that the kernel itself wrote.
static void allowContraction(Operation *op) {
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
    op->setAttr(cast<arith::ArithFastMathInterface>(op).getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::contract));
}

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

namespace {
struct ConvertSIMTToSPIRVPass
    : kiln::impl::ConvertSIMTToSPIRVPassBase<ConvertSIMTToSPIRVPass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    if (chip->vendor != Vendor::Intel) {
      emitError(module.getLoc()) << chip->name << " is not an Intel chip";
      return signalPassFailure();
    }
    module.walk(allowContraction);
    if (failed(spirv::prepareKernels(module, *chip, keepPredicates)) ||
        failed(convertSIMTToLLVM(module, SPIRVHooks(&getContext(), *chip))))
      return signalPassFailure();
    module.walk(describeCall);
  }
};
} // namespace

void kiln::populateSIMTToSPIRVConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  patterns.add<BarrierLowering, ShuffleLowering, SubgroupReduceLowering,
               PrintLowering>(converter, chip);
  spirv::populateMathPatterns(converter, patterns, chip);
  spirv::populateMatrixPatterns(converter, patterns, chip);
}
