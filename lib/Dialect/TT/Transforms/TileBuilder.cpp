//===- TileBuilder.cpp - Shorthands for building tt ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

using namespace kiln;
using namespace mlir;

Value TileBuilder::fill(Type type, TypedAttr element) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    element = DenseElementsAttr::get(tile, element);
  return arith::ConstantOp::create(*this, element);
}

Value TileBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return fill(type, getFloatAttr(element, static_cast<double>(value)));
  if (element.isIndex())
    return fill(type, getIndexAttr(value));
  APInt bits = APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth());
  return fill(type, getIntegerAttr(element, bits));
}

Value TileBuilder::notANumber(Type type) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  return fill(type, getFloatAttr(element,
                                 APFloat::getNaN(element.getFloatSemantics())));
}

Value TileBuilder::coordinates(ArrayRef<int64_t> shape, unsigned axis) {
  return spread(tt::MakeRangeOp::create(*this, 0, shape[axis]), axis, shape);
}

Value TileBuilder::offsets(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  Value sum = constant(RankedTensorType::get(shape, getI32Type()), 0);
  for (auto [axis, stride] : llvm::enumerate(strides))
    sum = binary<arith::AddIOp>(
        binary<arith::MulIOp>(coordinates(shape, axis), stride), sum);
  return sum;
}

Value TileBuilder::compare(arith::CmpIPredicate predicate, Value lhs,
                           Value rhs) {
  return createOrFold<arith::CmpIOp>(predicate, lhs,
                                     stretch(rhs, tt::getShape(lhs.getType())));
}

Value TileBuilder::compare(arith::CmpIPredicate predicate, Value lhs,
                           int64_t rhs) {
  return compare(predicate, lhs, constant(lhs.getType(), rhs));
}

Value TileBuilder::both(Value a, Value b) {
  if (a && b)
    return binary<arith::AndIOp>(a, b);
  return a ? a : b;
}

Value TileBuilder::addPointer(Value pointer, Value offsets) {
  pointer = stretch(pointer, tt::getShape(offsets.getType()));
  return tt::AddPtrOp::create(*this, pointer, offsets);
}

Value TileBuilder::resize(Value integers, Type element) {
  Type type = tt::withElementType(integers.getType(), element);
  if (type == integers.getType())
    return integers;
  if (element.getIntOrFloatBitWidth() >
      getElementTypeOrSelf(integers).getIntOrFloatBitWidth())
    return createOrFold<arith::ExtSIOp>(type, integers);
  return createOrFold<arith::TruncIOp>(type, integers);
}

Value TileBuilder::convert(Value numbers, Type element) {
  Type type = tt::withElementType(numbers.getType(), element);
  if (element.isInteger() || type == numbers.getType())
    return resize(numbers, element);
  return tt::FpToFpOp::create(*this, type, numbers, /*rounding=*/nullptr);
}

Value TileBuilder::bitcast(Value value, Type element) {
  Type type = tt::withElementType(value.getType(), element);
  return type == value.getType() ? value
                                 : tt::BitcastOp::create(*this, type, value);
}

Value TileBuilder::stretch(Value value, ArrayRef<int64_t> shape) {
  if (tt::getShape(value.getType()) == shape)
    return value;
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(value));
  if (isa<TensorType>(value.getType()))
    return tt::BroadcastOp::create(*this, type, value);
  return tt::SplatOp::create(*this, type, value);
}

Value TileBuilder::spread(Value line, unsigned axis, ArrayRef<int64_t> shape) {
  for (unsigned other = 0; other < shape.size(); ++other)
    if (other != axis)
      line = tt::ExpandDimsOp::create(*this, line, other);
  return stretch(line, shape);
}

Value TileBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(tile));
  return type == tile.getType() ? tile
                                : tt::ReshapeOp::create(*this, type, tile);
}

Value TileBuilder::moveLastDimTo(Value tile, unsigned dim) {
  auto last = static_cast<int32_t>(tt::getShape(tile.getType()).size() - 1);
  auto order = llvm::to_vector(llvm::seq(last));
  order.insert(order.begin() + dim, last);
  return llvm::is_sorted(order) ? tile
                                : tt::TransOp::create(*this, tile, order);
}

Value TileBuilder::recompute(Value value, function_ref<bool(OpResult)> isCopied,
                             IRMapping &mapping) {
  if (auto result = dyn_cast<OpResult>(value);
      result && !mapping.contains(value) && isCopied(result)) {
    for (Value operand : result.getOwner()->getOperands())
      recompute(operand, isCopied, mapping);
    clone(*result.getOwner(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

Value TileBuilder::recompute(Value value, Region &region, IRMapping &mapping) {
  auto isInside = [&](OpResult result) {
    return region.isAncestor(result.getParentRegion());
  };
  return recompute(value, isInside, mapping);
}
