//===- VerifyMemoryOps.cpp - Verifiers of ops on memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

using namespace mlir;
using namespace kiln::tt;

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyAccess(Op op) {
  Type pointer = op.getPtr().getType();
  if (!isBlockPointer(pointer)) {
    if (!op.getBoundaryCheck().empty())
      return op.emitOpError("takes boundaryCheck only with a block pointer");
    return success();
  }
  if (op.getMask())
    return op.emitOpError("takes no mask with a block pointer");
  auto rank = std::ssize(getShape(getPointeeType(pointer)));
  for (int32_t dim : op.getBoundaryCheck())
    if (dim < 0 || dim >= rank)
      return op.emitOpError()
             << "checks dimension " << dim << " of a block of rank " << rank;
  return success();
}

static LogicalResult verifyPadding(Operation *op,
                                   std::optional<Padding> padding, Type block) {
  if (padding == Padding::NaN && !isa<FloatType>(getElementTypeOrSelf(block)))
    return op->emitOpError("can pad only floats with NaN");
  return success();
}

LogicalResult LoadOp::verify() {
  if (getOther() && !getMask())
    return emitOpError("takes other only with a mask");
  if (getPadding() && !isBlockPointer(getPtr().getType()))
    return emitOpError("takes padding only with a block pointer");
  return failure(failed(verifyPadding(*this, getPadding(), getType())) ||
                 failed(verifyAccess(*this)));
}

LogicalResult StoreOp::verify() { return verifyAccess(*this); }

static bool haveSameElements(Type lhs, Type rhs) {
  return getShape(lhs) == getShape(rhs) &&
         getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs);
}

template <typename Op>
static LogicalResult verifyAtomic(Op op) {
  Type pointee = getPointeeType(op.getPtr().getType());
  if (!haveSameElements(pointee, op.getType()))
    return op.emitOpError()
           << "updates " << pointee << " with " << op.getType();
  return success();
}

static bool canApply(AtomicKind kind, Type element) {
  using enum AtomicKind;
  if (kind == Exch)
    return true;
  // No chip adds smaller floats in memory.
  if (auto number = dyn_cast<FloatType>(element))
    return kind == FAdd && number.getWidth() >= 16;
  // An i1 fills a byte, in which it would neither wrap around nor be negative.
  if (element.isInteger(1))
    return llvm::is_contained({And, Or, Xor, UMax, UMin}, kind);
  return kind != FAdd;
}

LogicalResult AtomicRMWOp::verify() {
  Type element = getElementTypeOrSelf(getType());
  if (!canApply(getKind(), element))
    return emitOpError() << "cannot apply '" << stringifyEnum(getKind())
                         << "' to " << element;
  return verifyAtomic(*this);
}

LogicalResult AtomicCASOp::verify() { return verifyAtomic(*this); }

//===----------------------------------------------------------------------===//
// Block pointers and descriptors
//===----------------------------------------------------------------------===//

static LogicalResult verifyOnePerDim(Operation *op, Type block, size_t count,
                                     StringRef what) {
  size_t rank = getShape(block).size();
  if (count != rank)
    return op->emitOpError()
           << "has " << count << " " << what << " for a block of rank " << rank;
  return success();
}

template <typename Op>
static LogicalResult verifyTensor(Op op, Type block) {
  return failure(
      failed(verifyOnePerDim(op, block, op.getShape().size(), "sizes")) ||
      failed(verifyOnePerDim(op, block, op.getStrides().size(), "strides")));
}

LogicalResult MakeTensorPtrOp::verify() {
  Type block = getPointeeType(getType());
  if (failed(verifyTensor(*this, block)))
    return failure();
  return verifyOnePerDim(*this, block, getOffsets().size(), "offsets");
}

LogicalResult AdvanceOp::verify() {
  return verifyOnePerDim(*this, getPointeeType(getType()), getOffsets().size(),
                         "offsets");
}

LogicalResult MakeTensorDescOp::verify() {
  Type expected = getBasePointerType(getType());
  if (getBase().getType() != expected)
    return emitOpError() << "needs a base of type " << expected;
  Type block = getType().getBlockType();
  return failure(failed(verifyTensor(*this, block)) ||
                 failed(verifyPadding(*this, getPadding(), block)));
}

template <typename Op>
static LogicalResult verifyBlockAccess(Op op, RankedTensorType value) {
  RankedTensorType block = op.getDesc().getType().getSignlessBlockType();
  if (value.getElementType() != block.getElementType() ||
      value.getNumElements() != block.getNumElements())
    return op.emitOpError()
           << "accesses a block of " << block << " as " << value;
  return verifyOnePerDim(op, block, op.getIndices().size(), "indices");
}

LogicalResult DescriptorLoadOp::verify() {
  return verifyBlockAccess(*this, getType());
}

LogicalResult DescriptorStoreOp::verify() {
  return verifyBlockAccess(*this, getSrc().getType());
}

LogicalResult DescriptorReduceOp::verify() {
  using Kind = DescriptorReduceKind;
  Type element = getSrc().getType().getElementType();
  if (element.isInteger(1) || element.isFloat(8) ||
      (!element.isInteger() &&
       !llvm::is_contained({Kind::Add, Kind::Min, Kind::Max}, getKind())))
    return emitOpError() << "cannot apply '" << stringifyEnum(getKind())
                         << "' to " << element;
  return verifyBlockAccess(*this, getSrc().getType());
}

template <typename Op>
static LogicalResult verifyRowAccess(Op op, Type value) {
  RankedTensorType block = op.getDesc().getType().getSignlessBlockType();
  RankedTensorType rows = op.getRows().getType();
  if (block.getRank() != 2 || block.getDimSize(0) != 1 || rows.getRank() != 1)
    return op.emitOpError("needs a block of one row, and rows of rank one");
  Type expected = block.clone({rows.getDimSize(0), block.getDimSize(1)});
  if (!haveSameElements(value, expected))
    return op.emitOpError()
           << "accesses rows of " << expected << " as " << value;
  return success();
}

LogicalResult DescriptorGatherOp::verify() {
  return verifyRowAccess(*this, getType());
}

LogicalResult DescriptorScatterOp::verify() {
  return verifyRowAccess(*this, getSrc().getType());
}
