//===- Matrices.cpp - Matrix instructions for Intel -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;

/// Intel's functions take each operand as eight integers.
static Value pack(ImplicitLocOpBuilder &b, Value operand) {
  constexpr unsigned length = 8;
  Type word = b.getIntegerType(simt::getBitWidth(operand.getType()) / length);
  return b.createOrFold<LLVM::BitcastOp>(VectorType::get(length, word),
                                         operand);
}

/// Intel does not promise what becomes of the bits that a tf32 lacks.
static Value truncateToTF32(ImplicitLocOpBuilder &b, Value operand) {
  constexpr int32_t tf32Bits = -(1 << 13);
  auto type = cast<VectorType>(operand.getType()).clone(b.getI32Type());
  Value bits =
      LLVM::AndOp::create(b, LLVM::BitcastOp::create(b, type, operand),
                          LLVM::ConstantOp::create(
                              b, type, DenseElementsAttr::get(type, tf32Bits)));
  return LLVM::BitcastOp::create(b, operand.getType(), bits);
}

/// Intel's compiler's name for the precision of an operand, if the accumulator
/// is a float. By now an i16 holds the bits of a bf16.
static StringRef getPrecision(Value operand) {
  Type element = getElementTypeOrSelf(operand);
  if (element.isInteger())
    return element.isInteger(8) ? "e2m1" : "bf";
  if (element.isFloat(8))
    return isa<Float8E5M2Type>(element) ? "bf8" : "hf8";
  return element.isF16() ? "hf" : "tf32";
}

/// The name of an operand in cl_intel_subgroup_matrix_multiply_accumulate;
/// empty if that extension cannot compute `op`.
static StringRef getOpenCLType(simt::MmaOp op) {
  if (!op.getScales().empty())
    return "";
  if (op.getType().getElementType().isInteger())
    return "i8";
  return llvm::StringSwitch<StringRef>(getPrecision(op.getA()))
      .Case("hf", "f16")
      .Case("bf", "bf16")
      .Default("");
}

static Value callOpenCL(ImplicitLocOpBuilder &b, simt::MmaOp op,
                        simt::MmaOp::Adaptor in) {
  std::string name = llvm::formatv("intel_sub_group_{0}_{0}_matrix_mad_k{1}",
                                   getOpenCLType(op), op.getShape().back());
  SmallVector<Value> args{pack(b, in.getB()), pack(b, in.getA()), in.getC()};
  if (op.getShape()[0] < op.getShape()[1])
    std::swap(args[0], args[1]);
  return kiln::spirv::callBuiltin(b, name, in.getC().getType(), args);
}

/// Calls the builtin that is behind OpenCL's other functions, which not every
/// compiler has.
static Value callCompiler(ImplicitLocOpBuilder &b, simt::MmaOp op,
                          simt::MmaOp::Adaptor in) {
  SmallVector<Value> args = {in.getC()};
  for (Value operand : {in.getB(), in.getA()})
    args.push_back(getElementTypeOrSelf(operand).isF32()
                       ? truncateToTF32(b, operand)
                       : pack(b, operand));
  for (Value scales : llvm::reverse(in.getScales()))
    args.push_back(simt::getBitWidth(scales.getType()) == 8
                       ? LLVM::BitcastOp::create(b, b.getI8Type(), scales)
                       : scales);
  std::string name =
      llvm::formatv("__builtin_IB_sub_group16_{0}_f_f_{1}_{2}_8_8",
                    op.getScales().empty() ? "fdpas" : "bdpas",
                    getPrecision(op.getB()), getPrecision(op.getA()));
  return callExternal(b, name, in.getC().getType(), args);
}

namespace {
/// Unless it takes blocks, the chip table's fragments are those of the
/// transposed product, so `b` is the instruction's first operand.
struct MmaLowering : VendorPattern<simt::MmaOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MmaOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result = getOpenCLType(op).empty() ? callCompiler(b, op, in)
                                             : callOpenCL(b, op, in);
    result.getDefiningOp<LLVM::CallOp>().setConvergent(true);
    rewriter.replaceOp(op, result);
    return success();
  }
};
} // namespace

/// Calls one of the builtins behind cl_intel_subgroup_2d_block_io. Older
/// compilers lack the extension, and misread the names of its other shapes.
static Value callBlockRead(ImplicitLocOpBuilder &b, const Twine &shape,
                           Type type, auto surface, unsigned unitBytes,
                           ValueRange more = {}) {
  SmallVector<Value> args{
      LLVM::PtrToIntOp::create(b, b.getI64Type(), surface.getBase())};
  for (Value size :
       {surface.getWidth(), surface.getHeight(), surface.getPitch()})
    args.push_back(LLVM::SubOp::create(b, size, createLLVMInt(b, 32, 1)));
  Value start = LLVM::PoisonOp::create(b, VectorType::get(2, b.getI32Type()));
  Value x = LLVM::LShrOp::create(
      b, surface.getX(), createLLVMInt(b, 32, llvm::Log2_32(unitBytes)));
  start = LLVM::InsertElementOp::create(b, start, x, createLLVMInt(b, 32, 0));
  args.push_back(LLVM::InsertElementOp::create(b, start, surface.getY(),
                                               createLLVMInt(b, 32, 1)));
  llvm::append_range(args, more);
  Value result = callExternal(
      b, ("__builtin_IB_subgroup_block_read_" + shape).str(), type, args);
  cast<LLVM::CallOp>(*std::prev(b.getInsertionPoint())).setConvergent(true);
  return result;
}

namespace {
struct LoadBlockLowering : VendorPattern<simt::LoadBlockOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::LoadBlockOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    unsigned bits =
        op.getTransposed() ? 32 : op.getType().getElementTypeBitWidth();
    bool isPlain = !op.getPacked() && !op.getTransposed();
    std::string shape =
        llvm::formatv(isPlain          ? "flat_u{0}_m8k{1}v2"
                      : op.getPacked() ? "flat_transform_u{0}_k{1}"
                                       : "flat_transpose_u{0}_k{1}",
                      bits, 256 / bits);
    Type words = isPlain ? VectorType::get(16, b.getI16Type())
                         : VectorType::get(8, b.getI32Type());
    rewriter.replaceOp(op, b.createOrFold<LLVM::BitcastOp>(
                               getTypeConverter()->convertType(op.getType()),
                               callBlockRead(b, shape, words, in, bits / 8)));
    return success();
  }
};

struct PrefetchBlockLowering : VendorPattern<simt::PrefetchBlockOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::PrefetchBlockOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr unsigned intoBothCaches = 4;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callBlockRead(b, "prefetch_u16_m8k16v2", nullptr, in, /*unitBytes=*/2,
                  createLLVMInt(b, 32, intoBothCaches));
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void kiln::spirv::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                         RewritePatternSet &patterns,
                                         const Chip &chip) {
  patterns.add<MmaLowering>(converter, chip);
  if (chip.hasBlockLoad)
    patterns.add<LoadBlockLowering, PrefetchBlockLowering>(converter, chip);
}
