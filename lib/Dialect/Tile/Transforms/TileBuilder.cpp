//===- TileBuilder.cpp - Shorthand for building tile ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileBuilder.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Value TileBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr scalar = getIntegerAttr(
      element, APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth()));
  auto tile = dyn_cast<ShapedType>(type);
  return arith::ConstantOp::create(
      *this, tile ? DenseElementsAttr::get(tile, scalar) : scalar);
}

Value TileBuilder::stretch(Value value, ArrayRef<int64_t> shape) {
  if (tt::getShape(value.getType()) == shape)
    return value;
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(value));
  if (isa<TensorType>(value.getType()))
    return tt::BroadcastOp::create(*this, type, value);
  return tt::SplatOp::create(*this, type, value);
}

Value TileBuilder::coordinates(ArrayRef<int64_t> shape, unsigned axis) {
  Value range = tt::MakeRangeOp::create(*this, 0, shape[axis]);
  for (unsigned other = 0; other < shape.size(); ++other)
    if (other != axis)
      range = tt::ExpandDimsOp::create(*this, range, other);
  return stretch(range, shape);
}

Value TileBuilder::offsets(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  Value sum = constant(RankedTensorType::get(shape, getI32Type()), 0);
  for (auto [axis, stride] : llvm::enumerate(strides))
    sum = binary<arith::AddIOp>(
        binary<arith::MulIOp>(coordinates(shape, axis), stride), sum);
  return sum;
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

Value TileBuilder::compare(arith::CmpIPredicate predicate, Value lhs,
                           Value rhs) {
  return createOrFold<arith::CmpIOp>(predicate, lhs,
                                     stretch(rhs, tt::getShape(lhs.getType())));
}

Value TileBuilder::both(Value a, Value b) {
  return a && b ? binary<arith::AndIOp>(a, b) : a ? a : b;
}

Value TileBuilder::recompute(Value value, Region &region, IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (op && !mapping.contains(value) &&
      region.isAncestor(op->getParentRegion())) {
    for (Value operand : op->getOperands())
      recompute(operand, region, mapping);
    clone(*op, mapping);
  }
  return mapping.lookupOrDefault(value);
}

Value TileBuilder::addPointer(Value pointer, Value offsets) {
  pointer = stretch(pointer, tt::getShape(offsets.getType()));
  return tt::AddPtrOp::create(*this, pointer.getType(), pointer, offsets);
}

Value TileBuilder::allocateShared(Type element, int64_t count) {
  return SharedAllocOp::create(
      *this, tt::PointerType::get(element, tt::kSharedAddressSpace), count);
}
