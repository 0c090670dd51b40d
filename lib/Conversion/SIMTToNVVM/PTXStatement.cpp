//===- PTXStatement.cpp - Builds inline PTX -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::nvvm;

SmallVector<Value>
nvvm::createInlineAsm(ImplicitLocOpBuilder &b, StringRef assembly,
                      StringRef constraints, TypeRange resultTypes,
                      ValueRange operands, bool hasSideEffects) {
  SmallVector<Type> packed(resultTypes);
  if (packed.size() > 1)
    packed = {LLVM::LLVMStructType::getLiteral(b.getContext(), packed)};
  auto call = LLVM::InlineAsmOp::create(
      b, packed, operands, assembly, constraints, hasSideEffects,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
  if (resultTypes.size() <= 1)
    return call.getResults();
  SmallVector<Value> results;
  for (int64_t index : llvm::seq<int64_t>(resultTypes.size()))
    results.push_back(LLVM::ExtractValueOp::create(b, call.getRes(), index));
  return results;
}

namespace {
/// How a value is spread over registers.
struct Registers {
  explicit Registers(Type type) {
    unsigned elementBits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
    unsigned totalBits = simt::getBitWidth(type);
    dataBits = std::min(totalBits, std::max(elementBits, 32U));
    count = totalBits / dataBits;
  }

  /// A byte travels in a 16-bit register.
  unsigned getWidth() const { return std::max(dataBits, 16U); }
  StringRef getConstraint() const {
    return dataBits == 64 ? "l" : dataBits == 32 ? "r" : "h";
  }
  VectorType getVectorType(Builder &b) const {
    return VectorType::get(count, b.getIntegerType(dataBits));
  }

  SmallVector<Value> split(ImplicitLocOpBuilder &b, Value value) const {
    if (count == 1)
      return {castToBits(b, value, getWidth())};
    Value vector = LLVM::BitcastOp::create(b, getVectorType(b), value);
    SmallVector<Value> parts;
    for (unsigned index : llvm::seq(count))
      parts.push_back(LLVM::ExtractElementOp::create(
          b, vector, createLLVMInt(b, 32, index)));
    return parts;
  }

  Value join(ImplicitLocOpBuilder &b, ArrayRef<Value> parts, Type type) const {
    if (count == 1)
      return castFromBits(b, parts.front(), type);
    Value vector = LLVM::PoisonOp::create(b, getVectorType(b));
    for (unsigned index : llvm::seq(count))
      vector = LLVM::InsertElementOp::create(b, vector, parts[index],
                                             createLLVMInt(b, 32, index));
    return LLVM::BitcastOp::create(b, type, vector);
  }

  unsigned dataBits;
  unsigned count;
};
} // namespace

static std::string formatList(ArrayRef<std::string> names) {
  return names.size() == 1 ? names.front()
                           : "{" + llvm::join(names, ", ") + "}";
}

std::string PTXStatement::getDataSuffix(Type type) {
  Registers registers(type);
  if (registers.count == 1)
    return llvm::formatv(".b{0}", registers.dataBits);
  return llvm::formatv(".v{0}.b{1}", registers.count, registers.dataBits);
}

std::string PTXStatement::addOperand(Value value, StringRef constraint) {
  if (value)
    operands.push_back(value);
  constraints.push_back(constraint.str());
  return llvm::formatv("${0}", constraints.size() - 1);
}

std::string PTXStatement::result(Type type, Value initial) {
  // LLVM carries 8-bit floats as integers.
  if (auto vector = dyn_cast<VectorType>(type);
      vector && vector.getElementType().isFloat(8))
    type = vector.clone(b.getI8Type());
  resultType = type;
  Registers registers(type);
  outputs.assign(registers.count, b.getIntegerType(registers.getWidth()));
  SmallVector<std::string> names;
  while (names.size() < registers.count)
    names.push_back(
        addOperand(nullptr, ("=" + registers.getConstraint()).str()));
  // A number as constraint puts the operand in that output's register.
  if (initial)
    for (auto [index, part] : llvm::enumerate(registers.split(b, initial)))
      addOperand(part, llvm::utostr(index));
  return formatList(names);
}

std::string PTXStatement::data(Value value) { return data(value, 1).front(); }

SmallVector<std::string> PTXStatement::data(Value value, size_t count) {
  Registers registers(value.getType());
  SmallVector<std::string> names;
  for (Value part : registers.split(b, value))
    names.push_back(addOperand(part, registers.getConstraint()));
  size_t length = names.size() / count;
  return llvm::map_to_vector(llvm::seq(count), [&](size_t part) {
    return formatList(ArrayRef(names).slice(part * length, length));
  });
}

std::string PTXStatement::address(Value pointer) {
  bool isShort = simt::isShared(pointer.getType());
  return "[" + addOperand(pointer, isShort ? "r" : "l") + "]";
}

Value PTXStatement::emit(const Twine &instruction, Value predicate) {
  std::string guard = predicate ? "@" + addOperand(predicate, "b") + " " : "";
  constraints.emplace_back("~{memory}");
  std::string text = (guard + instruction).str();
  SmallVector<Value> parts = createInlineAsm(
      b, text.ends_with("\t}") ? text : text + ";",
      llvm::join(constraints, ","), outputs, operands, /*hasSideEffects=*/true);
  Value result =
      resultType ? Registers(resultType).join(b, parts, resultType) : Value();
  resultType = nullptr;
  outputs.clear();
  operands.clear();
  constraints.clear();
  return result;
}

Value nvvm::packWords(ImplicitLocOpBuilder &b, Value low, Value high) {
  return createInlineAsm(b, "mov.b64 $0, {$1, $2};", "=l,r,r", b.getI64Type(),
                         {low, high}, /*hasSideEffects=*/false)
      .front();
}
