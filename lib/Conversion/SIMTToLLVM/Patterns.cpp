//===- Patterns.cpp - Patterns that all vendors share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

namespace {
template <typename OpTy>
struct SharedPattern : ConvertOpToLLVMPattern<OpTy> {
  using Base = SharedPattern;

  SharedPattern(const LLVMTypeConverter &converter, const VendorHooks &hooks)
      : ConvertOpToLLVMPattern<OpTy>(converter, sharedPatternBenefit),
        hooks(hooks) {}

  const VendorHooks &hooks;
};

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

struct FuncLowering : SharedPattern<gpu::GPUFuncOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::GPUFuncOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto isTensorMap = llvm::map_to_vector(
        llvm::seq(op.getNumArguments()), [&](unsigned index) {
          return op.getArgAttr(index, tensorMapName) != nullptr;
        });
    FailureOr<LLVM::LLVMFuncOp> function =
        convertFuncOpToLLVMFuncOp(op, rewriter, *getTypeConverter());
    if (failed(function))
      return failure();
    // Hints and the launch plan's attributes mean nothing to LLVM.
    (*function)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    function->removeArgAttrsAttr();
    for (auto [index, isMap] : llvm::enumerate(isTensorMap)) {
      if (!isMap)
        continue;
      Type bytes =
          LLVM::LLVMArrayType::get(rewriter.getI8Type(), TensorMap::paramBytes);
      function->setArgAttr(index, LLVM::LLVMDialect::getByValAttrName(),
                           TypeAttr::get(bytes));
      function->setArgAttr(index, LLVM::LLVMDialect::getAlignAttrName(),
                           rewriter.getI32IntegerAttr(TensorMap::paramBytes));
    }
    if (op.isKernel())
      hooks.markKernel(*function,
                       op.getKnownBlockSize().value_or(ArrayRef<int32_t>()),
                       getMinBlocks(op));
    if (op.isKernel() && op.getKnownClusterSize())
      hooks.markClusters(*function, *op.getKnownClusterSize());
    rewriter.eraseOp(op);
    return success();
  }
};

struct ReturnLowering : SharedPattern<gpu::ReturnOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::ReturnOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getNumOperands() > 1)
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::ReturnOp>(op, adaptor.getOperands());
    return success();
  }
};

/// An index has 64 bits, so that any memref can be indexed. Given the range,
/// LLVM does the arithmetic in 32 bits wherever that is enough.
template <typename OpTy, IndexKind Kind>
struct IndexLowering : SharedPattern<OpTy> {
  using SharedPattern<OpTy>::SharedPattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    bool isSize = Kind == IndexKind::BlockDim || Kind == IndexKind::GridDim;
    uint64_t count = op.getUpperBound()
                         ? op.getUpperBound()->getLimitedValue(INT32_MAX)
                         : INT32_MAX;
    APInt least(32, isSize ? 1 : 0);
    auto range = LLVM::ConstantRangeAttr::get(
        b.getContext(), least, least + std::max<uint64_t>(count, 1));
    Value index = this->hooks.readIndex(b, Kind, op.getDimension(), range);
    rewriter.replaceOpWithNewOp<LLVM::ZExtOp>(op, this->getIndexType(), index);
    return success();
  }
};

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The type in which `type` is moved. Words keep the code generator from
/// taking narrow elements apart only to put them together again.
Type getAccessType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getElementTypeBitWidth() >= 32)
    return type;
  unsigned bits = getBitWidth(type);
  auto word = IntegerType::get(type.getContext(), std::min(bits, 32U));
  return bits <= 32 ? Type(word) : VectorType::get(bits / 32, word);
}

struct LoadLowering : SharedPattern<LoadOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(LoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type type = getTypeConverter()->convertType(op.getType());
    auto load = [&]() -> Value {
      Value words = LLVM::LoadOp::create(
          b, getAccessType(type), adaptor.getPtr(), getBitWidth(type) / 8,
          op.getIsVolatile() || op.getCache() == CacheHint::CV,
          /*isNonTemporal=*/op.getCache() == CacheHint::CS);
      return LLVM::BitcastOp::create(b, type, words);
    };
    rewriter.replaceOp(op, createIf(rewriter, b, adaptor.getPredicate(),
                                    adaptor.getOther(), load));
    return success();
  }
};

struct StoreLowering : SharedPattern<StoreOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(StoreOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type type = adaptor.getValue().getType();
    createIf(rewriter, b, adaptor.getPredicate(), nullptr, [&] {
      Value words =
          LLVM::BitcastOp::create(b, getAccessType(type), adaptor.getValue());
      LLVM::StoreOp::create(b, words, adaptor.getPtr(), getBitWidth(type) / 8,
                            /*isVolatile=*/false,
                            /*isNonTemporal=*/op.getCache() == CacheHint::CS);
      return Value();
    });
    rewriter.eraseOp(op);
    return success();
  }
};

/// Wraps a relaxed atomic in its predicate and in the fences of its ordering.
template <typename OpTy>
struct AtomicPattern : SharedPattern<OpTy> {
  using SharedPattern<OpTy>::SharedPattern;

  void replace(OpTy op, Value predicate, ConversionPatternRewriter &rewriter,
               function_ref<Value(ImplicitLocOpBuilder &, StringRef)>
                   buildRelaxed) const {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    StringRef scope = this->hooks.getSyncScope(op.getScope());
    auto fenceFor = [&](Ordering half, LLVM::AtomicOrdering fence) {
      if (op.getOrdering() == half || op.getOrdering() == Ordering::AcqRel)
        LLVM::FenceOp::create(b, fence, scope);
    };
    Value zero = LLVM::ZeroOp::create(b, op.getType());
    rewriter.replaceOp(
        op, createIf(rewriter, b, predicate, zero, [&] {
          fenceFor(Ordering::Release, LLVM::AtomicOrdering::release);
          Value old = buildRelaxed(b, scope);
          fenceFor(Ordering::Acquire, LLVM::AtomicOrdering::acquire);
          return old;
        }));
  }
};

LLVM::AtomicBinOp convertAtomicKind(AtomicKind kind) {
  switch (kind) {
  case AtomicKind::And:
    return LLVM::AtomicBinOp::_and;
  case AtomicKind::Or:
    return LLVM::AtomicBinOp::_or;
  case AtomicKind::Xor:
    return LLVM::AtomicBinOp::_xor;
  case AtomicKind::Add:
    return LLVM::AtomicBinOp::add;
  case AtomicKind::FAdd:
    return LLVM::AtomicBinOp::fadd;
  case AtomicKind::Max:
    return LLVM::AtomicBinOp::max;
  case AtomicKind::Min:
    return LLVM::AtomicBinOp::min;
  case AtomicKind::UMax:
    return LLVM::AtomicBinOp::umax;
  case AtomicKind::UMin:
    return LLVM::AtomicBinOp::umin;
  case AtomicKind::Exch:
    return LLVM::AtomicBinOp::xchg;
  }
  llvm_unreachable("unknown atomic kind");
}

struct AtomicRMWLowering : AtomicPattern<AtomicRMWOp> {
  using AtomicPattern::AtomicPattern;

  LogicalResult
  matchAndRewrite(AtomicRMWOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto build = [&](ImplicitLocOpBuilder &b, StringRef scope) -> Value {
      return LLVM::AtomicRMWOp::create(b, convertAtomicKind(op.getKind()),
                                       adaptor.getPtr(), adaptor.getValue(),
                                       LLVM::AtomicOrdering::monotonic, scope);
    };
    replace(op, adaptor.getPredicate(), rewriter, build);
    return success();
  }
};

struct AtomicCASLowering : AtomicPattern<AtomicCASOp> {
  using AtomicPattern::AtomicPattern;

  LogicalResult
  matchAndRewrite(AtomicCASOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto build = [&](ImplicitLocOpBuilder &b, StringRef scope) {
      unsigned bits = getBitWidth(op.getType());
      Value expected = castToBits(b, adaptor.getExpected(), bits);
      Value desired = castToBits(b, adaptor.getDesired(), bits);
      Value pair =
          LLVM::AtomicCmpXchgOp::create(b, adaptor.getPtr(), expected, desired,
                                        LLVM::AtomicOrdering::monotonic,
                                        LLVM::AtomicOrdering::monotonic, scope);
      return castFromBits(b, LLVM::ExtractValueOp::create(b, pair, 0),
                          op.getType());
    };
    replace(op, adaptor.getPredicate(), rewriter, build);
    return success();
  }
};

/// Dynamic shared memory is an external array of no size.
struct SharedAllocLowering : SharedPattern<SharedAllocOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(SharedAllocOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getOffset())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    StringRef name = "__kiln_shared";
    auto memory = getOrDefineSymbol<LLVM::GlobalOp>(b, name, [&] {
      return LLVM::GlobalOp::create(
          b, LLVM::LLVMArrayType::get(b.getI8Type(), 0), /*isConstant=*/false,
          LLVM::Linkage::External, name, Attribute(), sharedBaseAlignment,
          sharedSpace);
    });
    if (op.getAlignment() > memory.getAlignment())
      memory.setAlignment(op.getAlignment());
    Value base = LLVM::AddressOfOp::create(b, memory);
    Value offset = createLLVMInt(b, 32, op.getOffsetAttr().getInt());
    rewriter.replaceOpWithNewOp<LLVM::GEPOp>(op, op.getType(), b.getI8Type(),
                                             base, ValueRange(offset));
    return success();
  }
};

/// As upstream has it, the memref's size is zero.
struct DynamicSharedLowering : SharedPattern<gpu::DynamicSharedMemoryOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::DynamicSharedMemoryOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto start = SharedAllocOp::create(rewriter, op.getLoc(), 1);
    start.setOffset(0);
    rewriter.replaceOp(
        op, Value(MemRefDescriptor::fromStaticShape(
                rewriter, op.getLoc(), *getTypeConverter(),
                MemRefType::Builder(op.getType()).setShape({0}), start)));
    return success();
  }
};

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// A bf16 is the upper half of an f32. One that shares a word with another is
/// widened in place, by a shift or a mask.
struct ExtendBF16Lowering : SharedPattern<arith::ExtFOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(arith::ExtFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getIn().getType().isBF16() || !op.getType().isF32())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto pair = op.getIn().getDefiningOp<vector::ToElementsOp>();
    bool inPair = pair && pair.getNumResults() == 2;
    Value word = castToBits(b,
                            inPair ? rewriter.getRemappedValue(pair.getSource())
                                   : adaptor.getIn(),
                            32);
    if (inPair && op.getIn() == pair.getResult(1))
      word = LLVM::AndOp::create(b, word, createLLVMInt(b, 32, ~0xFFFF));
    else
      word = LLVM::ShlOp::create(b, word, createLLVMInt(b, 32, 16));
    rewriter.replaceOpWithNewOp<LLVM::BitcastOp>(op, op.getType(), word);
    return success();
  }
};

LogicalResult replaceWithMathCall(Operation *op, StringRef function,
                                  ValueRange args, const VendorHooks &hooks,
                                  ConversionPatternRewriter &rewriter) {
  if (getMathFunctionType(op->getContext(), function) !=
      rewriter.getFunctionType(args.getTypes(), op->getResultTypes()))
    return failure();
  std::string symbol = hooks.getMathSymbol(function);
  if (symbol.empty() && !canComposeMathFunction(function))
    return failure();
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Type type = op->getResult(0).getType();
  rewriter.replaceOp(op, symbol.empty()
                             ? composeMathFunction(b, function, args, type)
                             : callExternal(b, symbol, type, args));
  return success();
}

struct MathLowering : SharedPattern<MathOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(MathOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    return replaceWithMathCall(op, op.getFunction(), adaptor.getArgs(), hooks,
                               rewriter);
  }
};

///   math.tanh %x : f32   becomes a call of the vendor's `tanhf`.
struct LibraryOpLowering : ConvertToLLVMPattern {
  LibraryOpLowering(const LLVMTypeConverter &converter,
                    const VendorHooks &hooks, MathOpFunction row)
      : ConvertToLLVMPattern(row.opName, &converter.getContext(), converter,
                             sharedPatternBenefit),
        hooks(hooks), function(row.function) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    StringRef suffix = op->getResult(0).getType().isF32() ? "f" : "";
    return replaceWithMathCall(op, (function + suffix).str(), operands, hooks,
                               rewriter);
  }

  const VendorHooks &hooks;
  StringRef function;
};
} // namespace

void kiln::populateSIMTToLLVMConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const VendorHooks &hooks) {
  patterns.add<FuncLowering, ReturnLowering,
               IndexLowering<gpu::ThreadIdOp, IndexKind::ThreadId>,
               IndexLowering<gpu::BlockIdOp, IndexKind::BlockId>,
               IndexLowering<gpu::BlockDimOp, IndexKind::BlockDim>,
               IndexLowering<gpu::GridDimOp, IndexKind::GridDim>, LoadLowering,
               StoreLowering, AtomicRMWLowering, AtomicCASLowering,
               SharedAllocLowering, DynamicSharedLowering, ExtendBF16Lowering,
               MathLowering>(converter, hooks);
  for (const MathOpFunction &row : getMathOpFunctions())
    patterns.add<LibraryOpLowering>(converter, hooks, row);
}
