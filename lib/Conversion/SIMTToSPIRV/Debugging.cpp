//===- Debugging.cpp - Prints and assertions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;
using kiln::spirv::getUnwidened;

Value kiln::spirv::getUnwidened(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? extension.getIn() : Value();
}

static void printFailure(ImplicitLocOpBuilder &b, simt::AssertOp op,
                         StringRef kernel) {
  std::string format = getAssertionFormat(
      op.getLoc(), op.getMessage(),
      escapeFormat(kernel) + ": block [%u, %u, %u], thread %u: ");
  SmallVector<Value> ids;
  for (auto axis : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    ids.push_back(arith::IndexCastUIOp::create(
        b, b.getI32Type(), gpu::BlockIdOp::create(b, axis)));
  ids.push_back(simt::createThreadIndex(b, op));
  simt::PrintOp::create(b, format, ids);
}

void kiln::spirv::expandAssertions(gpu::GPUFuncOp kernel) {
  SmallVector<simt::AssertOp> assertions;
  kernel.walk([&](simt::AssertOp op) { assertions.push_back(op); });
  if (assertions.empty())
    return;

  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  (void)kernel.insertArgument(
      kernel.getFunctionType().getNumInputs(),
      b.getType<LLVM::LLVMPointerType>(simt::globalSpace), {}, kernel.getLoc());
  for (simt::AssertOp op : assertions) {
    b.setLoc(op.getLoc());
    Block *before = op->getBlock();
    Block *after = before->splitBlock(op);
    Block *violated = b.createBlock(after);
    printFailure(b, op, kernel.getName());
    LLVM::Trap::create(b);
    cf::BranchOp::create(b, after);
    b.setInsertionPointToEnd(before);
    cf::CondBranchOp::create(b, op.getCondition(), after, violated);
    op.erase();
  }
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

void kiln::spirv::populateDebuggingPatterns(const LLVMTypeConverter &converter,
                                            RewritePatternSet &patterns,
                                            const Chip &chip) {
  patterns.add<PrintLowering>(converter, chip);
}
