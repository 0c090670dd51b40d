//===- Debugging.cpp - Prints and assertions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ockl sends a format and its values to the HIP runtime in pieces, and the
// runtime prints the message when the last piece arrives. Each call waits for
// the host. Assertions make no such call: see kiln/Bundle/HSACO.h.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Bundle/HSACO.h"
#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"
#include "kiln/Support/SourceLines.h"
#include "llvm/Support/FormatVariadic.h"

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

static void createPrint(ImplicitLocOpBuilder &b, StringRef format,
                        ValueRange values) {
  auto isLast = [&] { return createLLVMInt(b, 32, values.empty()); };
  Value message = callPrinter(b, "stdout_begin", {});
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

/// A variable that the loader can find by its name.
static LLVM::GlobalOp getExported(ImplicitLocOpBuilder &b, StringRef name,
                                  Type type, Attribute initial) {
  return getOrDefineSymbol<LLVM::GlobalOp>(b, name, [&] {
    auto global = LLVM::GlobalOp::create(b, type, /*isConstant=*/false,
                                         LLVM::Linkage::External, name, initial,
                                         /*alignment=*/0, simt::globalSpace);
    global.setVisibility_(LLVM::Visibility::Protected);
    return global;
  });
}

/// The address of `message` in the module's table, which grows if it must.
static Value addMessage(ImplicitLocOpBuilder &b, std::string message) {
  message += '\0';
  auto getType = [&](size_t bytes) {
    return LLVM::LLVMArrayType::get(b.getI8Type(), bytes);
  };
  LLVM::GlobalOp table = getExported(
      b, hsacoMessagesName, getType(message.size()), b.getStringAttr(message));
  std::string all = cast<StringAttr>(table.getValueAttr()).str();
  size_t offset = all.find(message);
  if (offset == std::string::npos) {
    offset = all.size();
    all += message;
    table.setGlobalType(getType(all.size()));
    table.setValueAttr(b.getStringAttr(all));
  }
  Value start = LLVM::AddressOfOp::create(b, table);
  return LLVM::GEPOp::create(
      b, start.getType(), b.getI8Type(), start,
      ValueRange(createLLVMInt(b, 64, static_cast<int64_t>(offset))));
}

static void createReport(RewriterBase &rewriter, ImplicitLocOpBuilder &b,
                         simt::AssertOp op) {
  Value variable = LLVM::AddressOfOp::create(
      b,
      getExported(b, hsacoReportName, b.getI64Type(), b.getI64IntegerAttr(0)));
  Value place = LLVM::LoadOp::create(b, variable.getType(), variable);
  Value isGiven =
      LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, place,
                           LLVM::ZeroOp::create(b, place.getType()));
  createIf(rewriter, b, isGiven, nullptr, [&] {
    FileLineColLoc line = getPortableLine(op.getLoc());
    Value message =
        addMessage(b, llvm::formatv("{0}:{1}: assertion failed: {2}",
                                    line.getFilename().getValue(),
                                    line.getLine(), op.getMessage()));
    auto store = LLVM::StoreOp::create(b, message, place, /*alignment=*/8);
    store.setOrdering(LLVM::AtomicOrdering::monotonic);
    // The store must arrive before the trap stops the queue.
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst, "");
    return Value();
  });
}

namespace {
struct PrintLowering : VendorPattern<simt::PrintOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    createPrint(b, op.getFormat(), adaptor.getArgs());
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
      createReport(rewriter, b, op);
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
