//===- TileBuilder.cpp - Shorthands for building tt ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileBuilder.h"

using namespace mlir;
using namespace kiln::tt;

static Type getTileType(Value like, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(like));
}

Value TileBuilder::fill(Type type, TypedAttr element) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    element = DenseElementsAttr::get(tile, element);
  return create<arith::ConstantOp>(element);
}

Value TileBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return fill(type, FloatAttr::get(element, static_cast<double>(value)));
  return fill(type, IntegerAttr::get(element, value));
}

Value TileBuilder::notANumber(Type type) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  return fill(type, FloatAttr::get(
                        element, APFloat::getNaN(element.getFloatSemantics())));
}

Value TileBuilder::compare(arith::CmpIPredicate predicate, Value lhs,
                           int64_t rhs) {
  return create<arith::CmpIOp>(predicate, lhs, constant(lhs.getType(), rhs));
}

Value TileBuilder::toI64(Value value) {
  Type type = withElementType(value.getType(), builder.getI64Type());
  return type == value.getType() ? value : create<arith::ExtSIOp>(type, value);
}

Value TileBuilder::bitcast(Value value, Type elementType) {
  Type type = withElementType(value.getType(), elementType);
  return type == value.getType() ? value : create<BitcastOp>(type, value);
}

Value TileBuilder::splat(Value scalar, ArrayRef<int64_t> shape) {
  return create<SplatOp>(getTileType(scalar, shape), scalar);
}

Value TileBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  Type type = getTileType(tile, shape);
  return type == tile.getType() ? tile : create<ReshapeOp>(type, tile);
}

Value TileBuilder::broadcast(Value tile, ArrayRef<int64_t> shape) {
  Type type = getTileType(tile, shape);
  return type == tile.getType() ? tile : create<BroadcastOp>(type, tile);
}

Value TileBuilder::spread(Value line, unsigned dim, ArrayRef<int64_t> shape) {
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    if (axis != dim)
      line = create<ExpandDimsOp>(line, axis);
  return broadcast(line, shape);
}

Value TileBuilder::moveLastDimTo(Value tile, unsigned dim) {
  auto last = static_cast<int32_t>(getShape(tile.getType()).size() - 1);
  auto order = llvm::to_vector(llvm::seq(last));
  order.insert(order.begin() + dim, last);
  return llvm::is_sorted(order) ? tile : create<TransOp>(tile, order);
}
