//===- TTOps.cpp - Builders, effects and syntax of tt ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;
using namespace kiln::tt;

//===----------------------------------------------------------------------===//
// Builders
//===----------------------------------------------------------------------===//

/// The elements of `value` in a tile of `shape` without an encoding, or as a
/// scalar if `shape` is empty.
static Type getTypeWithShape(Value value, ArrayRef<int64_t> shape) {
  Type element = getElementTypeOrSelf(value);
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

void ExpandDimsOp::build(OpBuilder &builder, OperationState &state, Value src,
                         unsigned axis) {
  SmallVector<int64_t> shape(getShape(src.getType()));
  shape.insert(shape.begin() + axis, 1);
  build(builder, state, getTypeWithShape(src, shape), src, axis);
}

void TransOp::build(OpBuilder &builder, OperationState &state, Value src,
                    ArrayRef<int32_t> order) {
  SmallVector<int64_t> shape;
  for (int32_t dim : order)
    shape.push_back(getShape(src.getType())[dim]);
  build(builder, state, getTypeWithShape(src, shape), src, order);
}

void JoinOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                   Value rhs) {
  SmallVector<int64_t> shape(getShape(lhs.getType()));
  shape.push_back(2);
  build(builder, state, getTypeWithShape(lhs, shape), lhs, rhs);
}

void SplitOp::build(OpBuilder &builder, OperationState &state, Value src) {
  Type half = getTypeWithShape(src, getShape(src.getType()).drop_back());
  build(builder, state, half, half, src);
}

void ReduceOp::build(OpBuilder &builder, OperationState &state, ValueRange srcs,
                     unsigned axis) {
  SmallVector<int64_t> shape(getShape(srcs.front().getType()));
  shape.erase(shape.begin() + axis);
  SmallVector<Type> types;
  for (Value src : srcs)
    types.push_back(getTypeWithShape(src, shape));
  build(builder, state, types, srcs, axis);
}

//===----------------------------------------------------------------------===//
// Effects
//===----------------------------------------------------------------------===//

bool LoadOp::fillsWithZeros() {
  return !getOther() || matchPattern(getOther(), m_Zero()) ||
         matchPattern(getOther(), m_PosZeroFloat());
}

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void LoadOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getPtrMutable());
  // Keeps a volatile load from being merged with another, or removed.
  if (getIsVolatile())
    effects.emplace_back(MemoryEffects::Write::get());
}

static void getOpaqueEffects(bool isPure, Effects &effects) {
  if (isPure)
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

void ExternElementwiseOp::getEffects(Effects &effects) {
  getOpaqueEffects(getPure(), effects);
}

void ElementwiseInlineAsmOp::getEffects(Effects &effects) {
  getOpaqueEffects(getPure(), effects);
}

Speculation::Speculatability ExternElementwiseOp::getSpeculatability() {
  return getPure() ? Speculation::Speculatable : Speculation::NotSpeculatable;
}

Speculation::Speculatability ElementwiseInlineAsmOp::getSpeculatability() {
  // Assembly that is called pure may still load through its operands.
  return Speculation::NotSpeculatable;
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs,
                      ArrayRef<Type> results, auto, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls " << getCalleeAttr()
                         << ", which is not a tt.func";
  auto type =
      FunctionType::get(getContext(), getOperandTypes(), getResultTypes());
  if (type != callee.getFunctionType())
    return emitOpError() << "has type " << type << ", but " << getCalleeAttr()
                         << " has type " << callee.getFunctionType();
  return success();
}
