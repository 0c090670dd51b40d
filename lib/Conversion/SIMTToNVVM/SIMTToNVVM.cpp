//===- SIMTToNVVM.cpp - Level 3 to NVVM -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTSIMTTONVVMPASS
#include "kiln/Conversion/SIMTToNVVM/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;

namespace {

//===----------------------------------------------------------------------===//
// Communication
//===----------------------------------------------------------------------===//

struct BarrierLowering : VendorPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callIntrinsic(b, "nvvm.barrier.cta.sync.aligned.all", nullptr,
                  createLLVMInt(b, 32, 0));
    rewriter.eraseOp(op);
    return success();
  }
};

/// The member mask names the first `width` lanes.
struct ShuffleLowering : VendorPattern<gpu::ShuffleOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::ShuffleOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getValue().getType().isInteger(32) || !op.getValid().use_empty())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value allLanes = createLLVMInt(b, 32, chip.subgroupSize);
    Value width = LLVM::UMinOp::create(b, adaptor.getWidth(), allLanes);
    Value absent = LLVM::SubOp::create(b, allLanes, width);
    Value members = LLVM::LShrOp::create(b, createLLVMInt(b, 32, -1), absent);
    // A lane keeps its own value if the source lies beyond this one.
    Value limit = createLLVMInt(b, 32, 0);
    if (op.getMode() != gpu::ShuffleMode::UP)
      limit = LLVM::SubOp::create(b, width, createLLVMInt(b, 32, 1));

    StringRef mode = op.getMode() == gpu::ShuffleMode::XOR
                         ? "bfly"
                         : stringifyEnum(op.getMode());
    Value result = callIntrinsic(
        b, "nvvm.shfl.sync." + mode + ".i32", b.getI32Type(),
        {members, adaptor.getValue(), adaptor.getOffset(), limit});
    rewriter.replaceOp(op, {result, LLVM::PoisonOp::create(b, b.getI1Type())});
    return success();
  }
};

/// Takes what `simt-expand-reductions` leaves: i32, over a whole subgroup.
struct SubgroupReduceLowering : VendorPattern<gpu::SubgroupReduceOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::SubgroupReduceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    StringRef operation = getOperation(op.getOp());
    if (!chip.hasIntegerSubgroupReduce || operation.empty() ||
        !op.getType().isInteger(32) ||
        op.getClusterSize().value_or(chip.subgroupSize) != chip.subgroupSize)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(
        op, callIntrinsic(b, "nvvm.redux.sync." + operation, op.getType(),
                          {adaptor.getValue(), createLLVMInt(b, 32, -1)}));
    return success();
  }

private:
  static StringRef getOperation(gpu::AllReduceOperation kind) {
    using enum gpu::AllReduceOperation;
    switch (kind) {
    case ADD:
    case AND:
    case OR:
    case XOR:
      return stringifyEnum(kind);
    case MINSI:
      return "min";
    case MAXSI:
      return "max";
    case MINUI:
      return "umin";
    case MAXUI:
      return "umax";
    default:
      return "";
    }
  }
};

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

struct AssertLowering : VendorPattern<simt::AssertOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
    StringRef file = place ? place.getFilename().getValue() : "unknown";
    StringRef function = op->getParentOfType<FunctionOpInterface>().getName();
    Value violated =
        LLVM::XOrOp::create(b, adaptor.getCondition(), createLLVMInt(b, 1, 1));
    createIf(rewriter, b, violated, nullptr, [&] {
      return callExternal(b, "__assertfail", nullptr,
                          {createGlobalString(b, op.getMessage()),
                           createGlobalString(b, file),
                           createLLVMInt(b, 32, place ? place.getLine() : 0),
                           createGlobalString(b, function),
                           createLLVMInt(b, 64, sizeof(char))});
    });
    rewriter.eraseOp(op);
    return success();
  }
};

/// `vprintf` takes its arguments as a structure on the stack.
struct PrintLowering : VendorPattern<simt::PrintOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> args = adaptor.getArgs();
    for (Value &arg : args)
      if (isa<LLVM::LLVMPointerType>(arg.getType()))
        arg = castToBits(b, arg, 64);
    auto type = LLVM::LLVMStructType::getLiteral(
        b.getContext(), llvm::to_vector(ValueRange(args).getTypes()));

    // An alloca anywhere else would grow the stack each time it ran.
    b.setInsertionPointToStart(&op->getParentRegion()->front());
    Value buffer =
        args.empty()
            ? LLVM::ZeroOp::create(b, getPtrType()).getResult()
            : LLVM::AllocaOp::create(b, getPtrType(), type,
                                     createLLVMInt(b, 32, 1), /*alignment=*/8);
    b.setInsertionPoint(op);
    for (auto [index, arg] : llvm::enumerate(args)) {
      Value field = LLVM::GEPOp::create(
          b, getPtrType(), type, buffer,
          ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)});
      LLVM::StoreOp::create(b, arg, field);
    }
    callExternal(b, "vprintf", b.getI32Type(),
                 {createGlobalString(b, op.getFormat()), buffer});
    rewriter.eraseOp(op);
    return success();
  }
};

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

class NVVMHooks : public VendorHooks {
public:
  explicit NVVMHooks(const Chip &chip) : chip(chip) {}

  LogicalResult checkSupported(Operation *op) const override {
    if (auto assembly = dyn_cast<simt::InlineAsmOp>(op))
      return nvvm::checkInlineAsm(assembly);
    if (isa<simt::PrintOp>(op) && op->getNumOperands() > maxPrintedValues)
      return emitError(op->getLoc(), "one print can take at most ")
             << maxPrintedValues << " values on " << chip.name;
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        function && !isUsableName(function.getName()))
      return emitError(op->getLoc(), "'")
             << function.getName() << "' cannot name a function in PTX";
    return success();
  }

  void populatePatterns(const LLVMTypeConverter &converter,
                        RewritePatternSet &patterns) const override {
    populateSIMTToNVVMConversionPatterns(converter, patterns, chip);
  }

  void markKernel(LLVM::LLVMFuncOp function, ArrayRef<int32_t> blockSize,
                  std::optional<unsigned> minBlocks) const override {
    // Without a bound, ptxas may use too many registers for a large block.
    if (blockSize.empty())
      addAttribute(function, "nvvm.maxntid", chip.maxBlockThreads);
    else
      addAttribute(function, "nvvm.reqntid", blockSize);
    if (minBlocks)
      addAttribute(function, "nvvm.minctasm", *minBlocks);
    function.setCConv(LLVM::CConv::PTX_Kernel);
  }

  void markClusters(LLVM::LLVMFuncOp function,
                    ArrayRef<int32_t> size) const override {
    addAttribute(function, "nvvm.cluster_dim", size);
  }

  Value readIndex(ImplicitLocOpBuilder &b, IndexKind kind, gpu::Dimension axis,
                  LLVM::ConstantRangeAttr range) const override {
    static constexpr std::array registers = {"tid", "ctaid", "ntid", "nctaid"};
    return readRegister(b,
                        llvm::formatv("nvvm.read.ptx.sreg.{0}.{1}",
                                      registers[llvm::to_underlying(kind)],
                                      stringifyEnum(axis)),
                        range);
  }

  std::string getMathSymbol(StringRef function) const override {
    return (libdevicePrefix + function).str();
  }

  StringRef getSyncScope(simt::Scope scope) const override {
    return scope == simt::Scope::System ? "" : stringifyEnum(scope);
  }

  unsigned getPrivateAddressSpace() const override { return 0; }

private:
  static constexpr unsigned maxPrintedValues = 32;

  static void addAttribute(LLVM::LLVMFuncOp function, StringRef key,
                           ArrayRef<int32_t> values) {
    Builder b(function);
    SmallVector<Attribute> attributes;
    if (ArrayAttr earlier = function.getPassthroughAttr())
      llvm::append_range(attributes, earlier);
    attributes.push_back(b.getStrArrayAttr(
        {key, llvm::formatv("{0:$[,]}", llvm::iterator_range(values)).str()}));
    function.setPassthroughAttr(b.getArrayAttr(attributes));
  }

  /// Whether `name` is an identifier, and not that of something Kiln calls.
  static bool isUsableName(StringRef name) {
    auto isAllowed = [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '$';
    };
    return !name.empty() && llvm::all_of(name, isAllowed) &&
           (llvm::isAlpha(name.front()) ||
            (name.size() > 1 && !llvm::isDigit(name.front()))) &&
           name != "vprintf" && name != "__assertfail" &&
           !name.starts_with(libdevicePrefix) && !name.starts_with("__kiln_");
  }

  const Chip &chip;
};

struct ConvertSIMTToNVVMPass
    : kiln::impl::ConvertSIMTToNVVMPassBase<ConvertSIMTToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    if (chip->vendor != Vendor::NVIDIA) {
      emitError(module.getLoc()) << chip->name << " is not an NVIDIA chip";
      return signalPassFailure();
    }
    if (failed(convertSIMTToLLVM(module, NVVMHooks(*chip))))
      signalPassFailure();
  }
};
} // namespace

void kiln::populateSIMTToNVVMConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  patterns.add<BarrierLowering, ShuffleLowering, SubgroupReduceLowering,
               AssertLowering, PrintLowering>(converter, chip);
  nvvm::populateArithmeticPatterns(converter, patterns, chip);
  nvvm::populateInlineAsmPatterns(converter, patterns, chip);
  nvvm::populateMemoryPatterns(converter, patterns, chip);
  nvvm::populateMatrixPatterns(converter, patterns, chip);
  nvvm::populateBoxPatterns(converter, patterns, chip);
}
