//===- InlineAsm.cpp - Users' inline PTX ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace kiln;
using simt::InlineAsmOp;

StringRef kiln::findThreadIdInPTX(StringRef ptx) {
  llvm::Regex ids(
      "(%(n?tid|n?warpid|laneid|lanemask_[a-z]+))([^_[:alnum:]]|$)");
  SmallVector<StringRef> match;
  return ids.match(ptx, &match) ? match[1] : "";
}

/// The constraints of the results and then of the operands.
static SmallVector<StringRef> getValueConstraints(InlineAsmOp op) {
  SmallVector<StringRef> constraints;
  op.getConstraints().split(constraints, ',', -1, /*KeepEmpty=*/false);
  llvm::erase_if(constraints, [](StringRef c) { return c.starts_with("~"); });
  return constraints;
}

/// The size of the register that `constraint` asks for; zero if it is unknown.
static unsigned getRegisterWidth(InlineAsmOp op, StringRef constraint) {
  if (unsigned tied = 0; llvm::to_integer(constraint, tied, 10)) {
    if (tied >= op.getNumResults())
      return 0;
    constraint = getValueConstraints(op)[tied];
  }
  if (constraint.consume_front("="))
    constraint.consume_front("&");
  return llvm::StringSwitch<unsigned>(constraint)
      .Case("b", 1)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Cases({"l", "d"}, 64)
      .Case("q", 128)
      .Default(0);
}

static unsigned getValueWidth(Type type) {
  if (isa<LLVM::LLVMPointerType>(type))
    return simt::isPointerTo(type, simt::sharedSpace) ? 32 : 64;
  return simt::getBitWidth(type);
}

static LogicalResult checkConstraints(InlineAsmOp op) {
  SmallVector<Value> values(op.getResults());
  llvm::append_range(values, op.getArgs());
  llvm::SmallDenseSet<StringRef> ties;
  for (auto [index, constraint, value] :
       llvm::enumerate(getValueConstraints(op), values)) {
    auto complain = [&] {
      return emitError(op.getLoc(), "inline assembly: the constraint '")
             << constraint << "' ";
    };
    if (constraint.starts_with("=") != (index < op.getNumResults()))
      return complain() << "is out of order; those of results come first";
    if (constraint == "n") {
      if (!value.getType().isInteger() || !matchPattern(value, m_Constant()))
        return complain() << "needs a constant integer";
      continue;
    }
    unsigned width = getRegisterWidth(op, constraint);
    if (width == 0)
      return complain() << "is unknown";
    if (llvm::isDigit(constraint.front()) && !ties.insert(constraint).second)
      return complain() << "is used twice";
    if (width < getValueWidth(value.getType()))
      return complain() << "is for " << width << " bits, too few for "
                        << value.getType();
  }
  return success();
}

/// Consumes what follows a `$`, if it means something to LLVM.
static bool consumeEscape(StringRef &text, size_t valueCount) {
  if (text.consume_front("$") || text.consume_front("{:uid}"))
    return true;
  bool isBraced = text.consume_front("{");
  unsigned index = 0;
  return !text.consumeInteger(10, index) && index < valueCount &&
         (!isBraced || text.consume_front("}"));
}

LogicalResult nvvm::checkInlineAsm(InlineAsmOp op) {
  size_t valueCount = op.getNumResults() + op.getNumOperands();
  for (StringRef text = op.getAssembly(); text.contains('$');) {
    text = text.split('$').second;
    StringRef shown = text.take_while(llvm::isAlnum);
    if (!consumeEscape(text, valueCount))
      return emitError(op.getLoc(), "inline assembly: '$")
             << shown << "' is none of the statement's " << valueCount
             << " results and operands";
  }
  return checkConstraints(op);
}

namespace {
/// PTX registers have a size but no type, so every value goes as an integer.
struct InlineAsmLowering : VendorPattern<InlineAsmOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(InlineAsmOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<StringRef> constraints = getValueConstraints(op);
    SmallVector<Type> registers;
    for (StringRef constraint :
         ArrayRef(constraints).take_front(op.getNumResults()))
      registers.push_back(b.getIntegerType(getRegisterWidth(op, constraint)));
    SmallVector<Value> operands = adaptor.getArgs();
    for (auto [operand, constraint] : llvm::zip_equal(
             operands, ArrayRef(constraints).drop_front(op.getNumResults())))
      if (constraint != "n")
        operand = castToBits(b, operand, getRegisterWidth(op, constraint));

    // Memory is all that a PTX statement can clobber.
    if (!op.getPure())
      constraints.push_back("~{memory}");
    SmallVector<Value> results =
        nvvm::createInlineAsm(b, op.getAssembly(), llvm::join(constraints, ","),
                              registers, operands, !op.getPure());
    for (auto [result, type] : llvm::zip_equal(results, op.getResultTypes()))
      result = castFromBits(b, result, getTypeConverter()->convertType(type));
    rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

void nvvm::populateInlineAsmPatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns,
                                     const Chip &chip) {
  patterns.add<InlineAsmLowering>(converter, chip);
}
