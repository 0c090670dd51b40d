//===- Debugging.cpp - Prints and assertions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Support/SourceLines.h"

using namespace mlir;
using namespace kiln;

namespace {

struct AssertLowering : VendorPattern<simt::AssertOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value fails =
        LLVM::XOrOp::create(b, adaptor.getCondition(), createLLVMInt(b, 1, 1));
    createIf(rewriter, b, fails, nullptr, [&] { return fail(b, op); });
    rewriter.eraseOp(op);
    return success();
  }

private:
  static Value fail(ImplicitLocOpBuilder &b, simt::AssertOp op) {
    FileLineColLoc place = getPortableLine(op.getLoc());
    StringRef function = op->getParentOfType<FunctionOpInterface>().getName();
    return callExternal(b, "__assertfail", nullptr,
                        {createGlobalString(b, op.getMessage()),
                         createGlobalString(b, place.getFilename()),
                         createLLVMInt(b, 32, place.getLine()),
                         createGlobalString(b, function),
                         createLLVMInt(b, 64, sizeof(char))});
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

} // namespace

void nvvm::populateDebuggingPatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns,
                                     const Chip &chip) {
  patterns.add<AssertLowering, PrintLowering>(converter, chip);
}
