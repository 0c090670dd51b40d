//===- Debugging.cpp - Prints and assertions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ockl sends a format and its values to the HIP runtime in pieces, and the
// runtime prints the message when the last piece arrives. Each call waits for
// the host.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"

using namespace mlir;
using namespace kiln;

/// Each function returns the message's new state.
static Value callPrinter(ImplicitLocOpBuilder &b, const Twine &name,
                         ValueRange args) {
  Value message = callExternal(b, (ocklPrefix + "fprintf_" + name).str(),
                               b.getI64Type(), args);
  message.getDefiningOp<LLVM::CallOp>().setNoInline(true);
  return message;
}

/// `stream` is "stdout" or "stderr".
static void createPrint(ImplicitLocOpBuilder &b, StringRef stream,
                        StringRef format, ValueRange values) {
  auto isLast = [&] { return createLLVMInt(b, 32, values.empty()); };
  Value message = callPrinter(b, stream + "_begin", {});
  message = callPrinter(
      b, "append_string_n",
      {message, createGlobalString(b, format),
       createLLVMInt(b, 64, static_cast<int64_t>(format.size()) + 1),
       isLast()});

  constexpr size_t slots = 7;
  while (!values.empty()) {
    ValueRange piece = values.take_front(slots);
    values = values.drop_front(piece.size());
    SmallVector<Value> args{
        message, createLLVMInt(b, 32, static_cast<int64_t>(piece.size()))};
    for (Value value : piece)
      args.push_back(castToBits(b, value, 64));
    args.append(slots - piece.size(), createLLVMInt(b, 64, 0));
    args.push_back(isLast());
    message = callPrinter(b, "append_args", args);
  }
}

namespace {
struct PrintLowering : VendorPattern<simt::PrintOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    createPrint(b, "stdout", op.getFormat(), adaptor.getArgs());
    rewriter.eraseOp(op);
    return success();
  }
};

/// The whole wave branches if any lane fails. Otherwise the other lanes could
/// run the rest of the kernel before the trap.
struct AssertLowering : VendorPattern<simt::AssertOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value fails =
        LLVM::XOrOp::create(b, adaptor.getCondition(), createLLVMInt(b, 1, 1));
    Value failingLanes = callIntrinsic(
        b, "amdgcn.ballot", b.getIntegerType(chip.subgroupSize), fails);
    Value anyFails =
        LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, failingLanes,
                             createLLVMInt(b, chip.subgroupSize, 0));
    createIf(rewriter, b, anyFails, nullptr, [&] {
      createIf(rewriter, b, fails, nullptr, [&] {
        createPrint(b, "stderr",
                    getAssertionFormat(op.getLoc(), op.getMessage()), {});
        return Value();
      });
      return callIntrinsic(b, "trap", nullptr);
    });
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void rocdl::populateDebuggingPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  patterns.add<PrintLowering, AssertLowering>(converter, chip);
}
