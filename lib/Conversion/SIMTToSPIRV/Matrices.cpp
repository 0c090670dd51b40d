//===- Matrices.cpp - Matrix instructions for Intel -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;

/// Calls a function of cl_intel_subgroup_matrix_multiply_accumulate, which
/// takes each factor as eight integers.
static Value multiplyPacked(ImplicitLocOpBuilder &b, Value first, Value second,
                            Value sums, unsigned depth) {
  Type element = getElementTypeOrSelf(first);
  // By now integers hold the bits of bf16.
  StringRef type = element.isF16()        ? "f16"
                   : element.isInteger(8) ? "i8"
                                          : "bf16";
  auto pack = [&](Value factor) {
    constexpr unsigned length = 8;
    Type word = b.getIntegerType(simt::getBitWidth(factor.getType()) / length);
    return b.createOrFold<LLVM::BitcastOp>(VectorType::get(length, word),
                                           factor);
  };
  return kiln::spirv::callBuiltin(
      b,
      llvm::formatv("intel_sub_group_{0}_{0}_matrix_mad_k{1}", type, depth)
          .str(),
      sums.getType(), {pack(first), pack(second), sums});
}

/// Older compilers lack OpenCL's function for tf32, but have the builtin behind
/// it.
static Value multiplyTF32(ImplicitLocOpBuilder &b, Value first, Value second,
                          Value sums) {
  // Intel does not promise what becomes of the other bits.
  auto truncate = [&](Value factor) -> Value {
    constexpr int32_t tf32Bits = -(1 << 13);
    auto type = cast<VectorType>(factor.getType()).clone(b.getI32Type());
    Value bits = LLVM::AndOp::create(
        b, LLVM::BitcastOp::create(b, type, factor),
        LLVM::ConstantOp::create(b, type,
                                 DenseElementsAttr::get(type, tf32Bits)));
    return LLVM::BitcastOp::create(b, factor.getType(), bits);
  };
  return callExternal(b, "__builtin_IB_sub_group16_fdpas_f_f_tf32_tf32_8_8",
                      sums.getType(),
                      {sums, truncate(first), truncate(second)});
}

namespace {
/// The chip table's fragments are those of the transposed product, so `b` is
/// the instruction's first factor.
struct MmaLowering : VendorPattern<simt::MmaOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MmaOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value sums = getElementTypeOrSelf(in.getA()).isF32()
                     ? multiplyTF32(b, in.getB(), in.getA(), in.getC())
                     : multiplyPacked(b, in.getB(), in.getA(), in.getC(),
                                      op.getShape().back());
    sums.getDefiningOp<LLVM::CallOp>().setConvergent(true);
    rewriter.replaceOp(op, sums);
    return success();
  }
};
} // namespace

void kiln::spirv::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                         RewritePatternSet &patterns,
                                         const Chip &chip) {
  patterns.add<MmaLowering>(converter, chip);
}
