//===- Approximations.cpp - f32 math by special instructions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

using namespace mlir;
using namespace kiln;

namespace {
struct ApproximateLowering : ConvertOpToLLVMPattern<simt::ApproximateOp> {
  ApproximateLowering(const LLVMTypeConverter &converter,
                      Approximator approximate)
      : ConvertOpToLLVMPattern(converter), approximate(approximate) {}

  LogicalResult
  matchAndRewrite(simt::ApproximateOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, approximate(b, stringifyEnum(op.getFunction()),
                                       op.getFtz(), adaptor.getOperand()));
    return success();
  }

  Approximator approximate;
};
} // namespace

void kiln::populateApproximateMathPatterns(const LLVMTypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           Approximator approximate) {
  patterns.add<ApproximateLowering>(converter, approximate);
}
