//===- Printing.cpp - Prints by OpenCL's printf ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;
using kiln::spirv::getUnwidened;

Value kiln::spirv::getUnwidened(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? extension.getIn() : Value();
}

namespace {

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

} // namespace

void kiln::spirv::populatePrintPatterns(const LLVMTypeConverter &converter,
                                        RewritePatternSet &patterns,
                                        const Chip &chip) {
  patterns.add<PrintLowering>(converter, chip);
}
