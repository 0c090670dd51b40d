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
struct Factor {
  /// The type's name in the chip table.
  StringRef type;
  Value elements;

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
static std::string getFactorNames(Factor first, Factor second) {
  return first.isFloat8() ? (first.getName() + "." + second.getName()).str()
                          : first.getName().str();
}

static Value callMFMA(ImplicitLocOpBuilder &b, const std::string &stem,
                      Factor first, Factor second, Value sums) {
  constexpr unsigned longBits = 128;
  bool isLong = first.getBits() == longBits;
  bool hasBytes = getElementTypeOrSelf(first.elements).isInteger(8);
  auto pack = [&](Factor factor) -> Value {
    if (hasBytes)
      return isLong ? factor.getWords(b, 32)
                    : castToBits(b, factor.elements, factor.getBits());
    if (factor.type == "bf16" && !isLong)
      return factor.getWords(b, 16);
    if (factor.type == "f32" || factor.type == "f64")
      return LLVM::ExtractElementOp::create(b, factor.elements,
                                            createLLVMInt(b, 32, 0));
    return factor.elements;
  };

  // Names from CDNA 3 on have a separator before the type.
  bool isNew =
      isLong || first.type == "tf32" || (hasBytes && first.getBits() > 32);
  // No broadcasts between blocks, and no permutation of lanes.
  Value none = createLLVMInt(b, 32, 0);
  return callIntrinsic(b,
                       "amdgcn.mfma." + stem + (isNew ? "." : "") +
                           getFactorNames(first, second) +
                           (first.type == "bf16" && !isNew ? ".1k" : ""),
                       sums.getType(),
                       {pack(first), pack(second), sums, none, none, none});
}

static Value callWMMA(ImplicitLocOpBuilder &b, const std::string &stem,
                      Factor first, Factor second, Value sums) {
  auto pack = [&](Factor factor) {
    return factor.type == "f16"
               ? factor.elements
               : factor.getWords(b, factor.type == "bf16" ? 16 : 32);
  };
  std::string name = "amdgcn.wmma." + stem + ".";
  if (first.type != "i8")
    return callIntrinsic(b, name + getFactorNames(first, second),
                         sums.getType(), {pack(first), pack(second), sums});
  Value isSigned = createLLVMInt(b, 1, 1), saturates = createLLVMInt(b, 1, 0);
  return callIntrinsic(
      b, name + "iu8", sums.getType(),
      {isSigned, pack(first), isSigned, pack(second), sums, saturates});
}

namespace {
/// The chip table's fragments are those of the transposed product, so `b` is
/// the instruction's first factor.
struct MmaLowering : VendorPattern<simt::MmaOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MmaOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    const MatrixInstruction &instruction = *simt::requireMatrixInstruction(
        op, op.getShape(), getElementTypeOrSelf(op.getA()),
        getElementTypeOrSelf(op.getB()), getElementTypeOrSelf(op.getC()));
    std::string stem = formatv("{0}.{1}x{2}x{3}", instruction.accumulatorType,
                               instruction.n, instruction.m, instruction.k);
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto *call = chip.subgroupSize == 64 ? callMFMA : callWMMA;
    rewriter.replaceOp(op, call(b, stem, {instruction.bType, in.getB()},
                                {instruction.aType, in.getA()}, in.getC()));
    return success();
  }
};
} // namespace

void rocdl::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns,
                                   const Chip &chip) {
  patterns.add<MmaLowering>(converter, chip);
}
