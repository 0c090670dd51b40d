//===- Matrices.cpp - MFMA and WMMA ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using llvm::formatv;

namespace {
/// One operand, as the instruction takes it.
struct MatrixOperand {
  /// The type's name in the chip table.
  StringRef type;
  Value elements;
  /// Null if there are none.
  Value scales;

  bool isFloat8() const { return type.starts_with("f8"); }
  unsigned getBits() const { return simt::getBitWidth(elements.getType()); }

  StringRef getName() const {
    if (isFloat8())
      return type.starts_with("f8E4") ? "fp8" : "bf8";
    return type == "tf32" ? "xf32" : type;
  }

  /// The same bits as a vector of integers.
  Value getWords(ImplicitLocOpBuilder &b, unsigned width) const {
    return b.createOrFold<LLVM::BitcastOp>(
        VectorType::get(getBits() / width, b.getIntegerType(width)), elements);
  }
};
} // namespace

/// Such as `f16`, or `fp8.bf8`.
static std::string getOperandTypeNames(MatrixOperand first,
                                       MatrixOperand second) {
  return first.isFloat8() ? (first.getName() + "." + second.getName()).str()
                          : first.getName().str();
}

static Value callMFMA(ImplicitLocOpBuilder &b, const std::string &stem,
                      MatrixOperand first, MatrixOperand second,
                      Value accumulator) {
  constexpr unsigned longBits = 128;
  bool isLong = first.getBits() == longBits;
  bool hasBytes = getElementTypeOrSelf(first.elements).isInteger(8);
  auto pack = [&](MatrixOperand operand) -> Value {
    if (hasBytes)
      return isLong ? operand.getWords(b, 32)
                    : castToBits(b, operand.elements, operand.getBits());
    if (operand.type == "bf16" && !isLong)
      return operand.getWords(b, 16);
    if (operand.type == "f32" || operand.type == "f64")
      return LLVM::ExtractElementOp::create(b, operand.elements,
                                            createLLVMInt(b, 32, 0));
    return operand.elements;
  };

  // Names from CDNA 3 on have a separator before the type.
  bool isNew =
      isLong || first.type == "tf32" || (hasBytes && first.getBits() > 32);
  // No broadcasts between blocks, and no permutation of lanes.
  Value none = createLLVMInt(b, 32, 0);
  return callIntrinsic(
      b,
      "amdgcn.mfma." + stem + (isNew ? "." : "") +
          getOperandTypeNames(first, second) +
          (first.type == "bf16" && first.getBits() == 64 ? ".1k" : ""),
      accumulator.getType(),
      {pack(first), pack(second), accumulator, none, none, none});
}

/// One instruction serves the floats of eight bits and fewer, with or without
/// scales.
static Value callScaledMFMA(ImplicitLocOpBuilder &b, const std::string &stem,
                            MatrixOperand first, MatrixOperand second,
                            Value accumulator) {
  auto getFormat = [&](MatrixOperand operand) {
    enum : uint8_t { E4M3 = 0, E5M2 = 1, E2M1 = 4 };
    return createLLVMInt(b, 32,
                         !operand.isFloat8()          ? E2M1
                         : operand.getName() == "fp8" ? E4M3
                                                      : E5M2);
  };
  // LLVM takes the constant zero for no scales, so real ones pass through an
  // empty statement, which also keeps them in a vector register.
  Value zero = createLLVMInt(b, 32, 0);
  auto getScales = [&](MatrixOperand operand) -> Value {
    if (!operand.scales)
      return zero;
    return LLVM::InlineAsmOp::create(
               b, b.getI32Type(), castToBits(b, operand.scales, 32), "", "=v,0",
               /*has_side_effects=*/false, /*is_align_stack=*/false,
               LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
               /*operand_attrs=*/nullptr)
        .getRes();
  };
  return callIntrinsic(
      b, "amdgcn.mfma.scale." + stem + ".f8f6f4", accumulator.getType(),
      {first.getWords(b, 32), second.getWords(b, 32), accumulator,
       getFormat(first), getFormat(second), /*byte*/ zero, getScales(first),
       /*byte*/ zero, getScales(second)});
}

static Value callWMMA(ImplicitLocOpBuilder &b, const std::string &stem,
                      MatrixOperand first, MatrixOperand second,
                      Value accumulator) {
  auto pack = [&](MatrixOperand operand) {
    return operand.type == "f16"
               ? operand.elements
               : operand.getWords(b, operand.type == "bf16" ? 16 : 32);
  };
  std::string name = "amdgcn.wmma." + stem + ".";
  if (first.type != "i8")
    return callIntrinsic(b, name + getOperandTypeNames(first, second),
                         accumulator.getType(),
                         {pack(first), pack(second), accumulator});
  Value isSigned = createLLVMInt(b, 1, 1), saturates = createLLVMInt(b, 1, 0);
  return callIntrinsic(
      b, name + "iu8", accumulator.getType(),
      {isSigned, pack(first), isSigned, pack(second), accumulator, saturates});
}

namespace {
/// The chip table's fragments are those of the transposed product, so `b` is
/// the instruction's first operand.
struct MmaLowering : VendorPattern<simt::MmaOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MmaOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    const MatrixInstruction &instruction = *simt::requireMatrixInstruction(
        op, op.getShape(), getElementTypeOrSelf(op.getA()),
        getElementTypeOrSelf(op.getB()), getElementTypeOrSelf(op.getC()));
    // Where the table has bytes of two e2m1 numbers, the name counts numbers.
    bool isFloat4 = instruction.scaleRun && instruction.aType == "i8";
    std::string stem =
        formatv("{0}.{1}x{2}x{3}", instruction.accumulatorType, instruction.n,
                instruction.m, instruction.k * (isFloat4 ? 2 : 1));
    auto getScales = [&](unsigned operand) {
      return in.getScales().empty() ? Value() : in.getScales()[operand];
    };
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto *call = instruction.scaleRun      ? callScaledMFMA
                 : chip.subgroupSize == 64 ? callMFMA
                                           : callWMMA;
    rewriter.replaceOp(
        op, call(b, stem, {instruction.bType, in.getB(), getScales(1)},
                 {instruction.aType, in.getA(), getScales(0)}, in.getC()));
    return success();
  }
};

struct LoadColumnsLowering : VendorPattern<simt::LoadColumnsOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::LoadColumnsOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    unsigned bits = op.getType().getElementTypeBitWidth();
    Type words = bits == 16 ? VectorType::get(4, b.getI16Type())
                            : VectorType::get(2, b.getI32Type());
    rewriter.replaceOpWithNewOp<LLVM::BitcastOp>(
        op, getTypeConverter()->convertType(op.getType()),
        callIntrinsic(b, "amdgcn.ds.read.tr" + Twine(bits) + ".b64", words,
                      in.getPtr()));
    return success();
  }
};
} // namespace

void rocdl::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns,
                                   const Chip &chip) {
  patterns.add<MmaLowering, LoadColumnsLowering>(converter, chip);
}
