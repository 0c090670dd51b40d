//===- Builders.cpp - Small pieces of LLVM-dialect code -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/Builders.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Support/SourceLines.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MD5.h"

using namespace mlir;
using namespace kiln;

Value kiln::createLLVMInt(ImplicitLocOpBuilder &b, unsigned width,
                          int64_t value) {
  return LLVM::ConstantOp::create(b, b.getIntegerType(width), value);
}

Value kiln::createF32(ImplicitLocOpBuilder &b, float value) {
  return LLVM::ConstantOp::create(b, b.getF32Type(), b.getF32FloatAttr(value));
}

static Value bitcast(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return LLVM::BitcastOp::create(b, type, value);
}

Value kiln::castToBits(ImplicitLocOpBuilder &b, Value value, unsigned width) {
  Type bitsType = b.getIntegerType(width);
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return LLVM::PtrToIntOp::create(b, bitsType, value);
  value =
      bitcast(b, value, b.getIntegerType(simt::getBitWidth(value.getType())));
  if (value.getType() == bitsType)
    return value;
  return LLVM::ZExtOp::create(b, bitsType, value);
}

Value kiln::castFromBits(ImplicitLocOpBuilder &b, Value bits, Type type) {
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::IntToPtrOp::create(b, type, bits);
  Type exactType = b.getIntegerType(simt::getBitWidth(type));
  if (bits.getType() != exactType)
    bits = LLVM::TruncOp::create(b, exactType, bits);
  return bitcast(b, bits, type);
}

Value kiln::callIntrinsic(ImplicitLocOpBuilder &b, const Twine &name,
                          Type resultType, ValueRange args) {
  StringAttr fullName = b.getStringAttr("llvm." + name);
  if (resultType)
    return LLVM::CallIntrinsicOp::create(b, resultType, fullName, args)
        .getResult(0);
  LLVM::CallIntrinsicOp::create(b, fullName, args);
  return nullptr;
}

Value kiln::readRegister(ImplicitLocOpBuilder &b, const Twine &name,
                         LLVM::ConstantRangeAttr range) {
  Value value = callIntrinsic(b, name, b.getI32Type());
  value.getDefiningOp<LLVM::CallIntrinsicOp>().setResAttrsAttr(
      b.getArrayAttr(b.getDictionaryAttr(
          b.getNamedAttr(LLVM::LLVMDialect::getRangeAttrName(), range))));
  return value;
}

Value kiln::callExternal(ImplicitLocOpBuilder &b, StringRef name,
                         Type resultType, ValueRange args) {
  auto callee = getOrDefineSymbol<LLVM::LLVMFuncOp>(b, name, [&] {
    auto type = LLVM::LLVMFunctionType::get(
        resultType ? resultType : b.getType<LLVM::LLVMVoidType>(),
        llvm::to_vector(args.getTypes()));
    return LLVM::LLVMFuncOp::create(b, name, type);
  });
  auto call = LLVM::CallOp::create(b, callee, args);
  return resultType ? call.getResult() : Value();
}

Value kiln::createConstantString(ImplicitLocOpBuilder &b, StringRef text,
                                 unsigned addressSpace) {
  // Naming a string by its contents makes equal strings one global.
  std::string name =
      "__kiln_text_" +
      llvm::toHex(llvm::MD5::hash(llvm::arrayRefFromStringRef(text)));
  auto global = getOrDefineSymbol<LLVM::GlobalOp>(b, name, [&] {
    std::string terminated = text.str() + '\0';
    auto type = LLVM::LLVMArrayType::get(b.getI8Type(), terminated.size());
    return LLVM::GlobalOp::create(
        b, type, /*isConstant=*/true, LLVM::Linkage::Internal, name,
        b.getStringAttr(terminated), /*alignment=*/0, addressSpace);
  });
  return LLVM::AddressOfOp::create(b, global);
}

Value kiln::createGlobalString(ImplicitLocOpBuilder &b, StringRef text) {
  return LLVM::AddrSpaceCastOp::create(
      b, b.getType<LLVM::LLVMPointerType>(),
      createConstantString(b, text, simt::globalSpace));
}

std::string kiln::escapeFormat(StringRef text) {
  return llvm::join(llvm::split(text, '%'), "%%");
}

std::string kiln::getAssertionFormat(Location loc, StringRef message,
                                     StringRef who) {
  FileLineColLoc place = getPortableLine(loc);
  return llvm::formatv("{0}:{1}: {2}assertion failed: {3}\n",
                       escapeFormat(place.getFilename()), place.getLine(), who,
                       escapeFormat(message));
}

Value kiln::createIf(RewriterBase &rewriter, ImplicitLocOpBuilder &b,
                     Value condition, Value otherwise,
                     function_ref<Value()> body) {
  if (!condition)
    return body();
  auto asRange = [](Value &value) {
    return value ? ValueRange(value) : ValueRange();
  };
  Block *before = b.getBlock();
  Block *after = rewriter.splitBlock(before, b.getInsertionPoint());
  Block *join = b.createBlock(after);
  Value result =
      otherwise ? join->addArgument(otherwise.getType(), b.getLoc()) : Value();
  LLVM::BrOp::create(b, after);

  Block *taken = b.createBlock(join);
  Value value = body();
  LLVM::BrOp::create(b, asRange(value), join);
  b.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(b, condition, taken, ValueRange(), join,
                         asRange(otherwise));
  b.setInsertionPointToStart(after);
  return result;
}
