//===- VerifyTileOps.cpp - Verifiers of ops on tiles ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These compare shapes and element types, never encodings.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace kiln::tt;

using Shape = SmallVector<int64_t>;

static ArrayRef<int64_t> shapeOf(Value value) {
  return getShape(value.getType());
}

static LogicalResult verifyShape(Operation *op, Value value,
                                 ArrayRef<int64_t> expected,
                                 StringRef what = "result") {
  if (shapeOf(value) == expected)
    return success();
  return op->emitOpError() << what << " must have shape [" << expected
                           << "], not [" << shapeOf(value) << "]";
}

static LogicalResult verifyAxis(Operation *op, uint32_t axis, size_t rank) {
  if (axis < rank)
    return success();
  return op->emitOpError() << "has axis " << static_cast<int32_t>(axis)
                           << " in a tile of rank " << rank;
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getSrc());
  Type to = getElementTypeOrSelf(getType());
  auto fromPointer = dyn_cast<PointerType>(from);
  auto toPointer = dyn_cast<PointerType>(to);
  bool fits =
      fromPointer && toPointer
          ? fromPointer.getAddressSpace() == toPointer.getAddressSpace()
          : !fromPointer && !toPointer &&
                from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth();
  if (!fits)
    return emitOpError() << "cannot reinterpret " << from << " as " << to;
  return success();
}

/// The Elementwise trait would also let scalars stand beside tiles.
static LogicalResult verifyOneShape(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (failed(verifyCompatibleShapes(types)))
    return op->emitOpError("needs one shape for all operands and results");
  return success();
}

LogicalResult ExternElementwiseOp::verify() {
  auto holdsPointers = [](Type type) {
    return isa<PointerType>(getElementTypeOrSelf(type));
  };
  if (holdsPointers(getType()) ||
      llvm::any_of(getOperandTypes(), holdsPointers))
    return emitOpError("takes and gives only numbers");
  return verifyOneShape(*this);
}

LogicalResult ElementwiseInlineAsmOp::verify() {
  if (getResult().empty())
    return emitOpError("needs a result");
  if (!llvm::isPowerOf2_32(getPackedElement()))
    return emitOpError("needs a power of two for packed_element");
  // A register takes at most 32 elements.
  if (llvm::divideCeil(getPackedElement(), 32U) *
          (uint64_t{getNumOperands()} + getNumResults()) >
      getConstraints().count(',') + 1)
    return emitOpError("has too few constraints");
  return verifyOneShape(*this);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

LogicalResult MakeRangeOp::verify() {
  return verifyShape(*this, getResult(), int64_t{getEnd()} - getStart());
}

LogicalResult UnsplatOp::verify() {
  if (getSrc().getType().getNumElements() != 1)
    return emitOpError("needs a tile of one element");
  return success();
}

LogicalResult ExpandDimsOp::verify() {
  Shape shape(shapeOf(getSrc()));
  if (failed(verifyAxis(*this, getAxis(), shape.size() + 1)))
    return failure();
  shape.insert(shape.begin() + getAxis(), 1);
  return verifyShape(*this, getResult(), shape);
}

LogicalResult BroadcastOp::verify() {
  auto repeats = [](int64_t from, int64_t to) {
    return from == to || from == 1;
  };
  if (!llvm::equal(shapeOf(getSrc()), getType().getShape(), repeats))
    return emitOpError("may change only dimensions of size one");
  return success();
}

LogicalResult ReshapeOp::verify() {
  if (getSrc().getType().getNumElements() != getType().getNumElements())
    return emitOpError("must keep the number of elements");
  return success();
}

LogicalResult TransOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getSrc());
  Shape order(getOrder().begin(), getOrder().end());
  if (order.size() != shape.size() || !isPermutationVector(order))
    return emitOpError("order must name each dimension once");
  return verifyShape(*this, getResult(), applyPermutation(shape, order));
}

LogicalResult CatOp::verify() {
  Shape shape(shapeOf(getLhs()));
  shape.front() *= 2;
  return verifyShape(*this, getResult(), shape);
}

LogicalResult JoinOp::verify() {
  Shape shape(shapeOf(getLhs()));
  shape.push_back(2);
  return verifyShape(*this, getResult(), shape);
}

LogicalResult SplitOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getSrc());
  if (shape.back() != 2)
    return emitOpError("needs a last dimension of size two");
  return verifyShape(*this, getLhs(), shape.drop_back());
}

//===----------------------------------------------------------------------===//
// Ops with a region over scalars
//===----------------------------------------------------------------------===//

/// The element type of each value, `copies` times in a row.
static SmallVector<Type> getElementTypes(ValueRange values, size_t copies = 1) {
  SmallVector<Type> types;
  for (Value value : values)
    types.append(copies, getElementTypeOrSelf(value));
  return types;
}

template <typename Return>
static LogicalResult verifyScalarRegion(Operation *op, TypeRange arguments,
                                        TypeRange results) {
  Region &region = op->getRegion(0);
  if (!llvm::equal(region.getArgumentTypes(), arguments))
    return op->emitOpError() << "region must take (" << arguments << ")";
  for (Block &block : region) {
    Operation *end = block.getTerminator();
    if (end->getNumSuccessors() == 0 &&
        !(isa<Return>(end) && llvm::equal(end->getOperandTypes(), results)))
      return op->emitOpError()
             << "region must end in " << Return::getOperationName() << " of ("
             << results << ")";
  }
  return success();
}

template <typename Return>
static LogicalResult verifyCombiner(Operation *op) {
  SmallVector<Type> elements = getElementTypes(op->getOperands());
  SmallVector<Type> arguments = elements;
  arguments.append(elements);
  return verifyScalarRegion<Return>(op, arguments, elements);
}

template <typename Op>
static LogicalResult verifyCombining(Op op, bool dropsAxis) {
  Shape shape(shapeOf(op.getSrcs().front()));
  if (failed(verifyAxis(op, op.getAxis(), shape.size())))
    return failure();
  if (getElementTypes(op.getSrcs()) != getElementTypes(op.getResult()))
    return op.emitOpError("needs one result for each source, of its elements");
  if (dropsAxis)
    shape.erase(shape.begin() + op.getAxis());
  for (Value result : op.getResult())
    if (failed(verifyShape(op, result, shape)))
      return failure();
  return success();
}

LogicalResult ReduceOp::verify() {
  return verifyCombining(*this, /*dropsAxis=*/true);
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyCombiner<ReduceReturnOp>(*this);
}

LogicalResult ScanOp::verify() {
  return verifyCombining(*this, /*dropsAxis=*/false);
}

LogicalResult ScanOp::verifyRegions() {
  return verifyCombiner<ScanReturnOp>(*this);
}

LogicalResult MapElementwiseOp::verify() {
  if (getSrcs().empty())
    return emitOpError("needs a source");
  if (cast<ShapedType>(getSrcs().front().getType()).getNumElements() %
      getPack())
    return emitOpError("pack must divide the number of elements");
  return success();
}

LogicalResult MapElementwiseOp::verifyRegions() {
  return verifyScalarRegion<MapElementwiseReturnOp>(
      *this, getElementTypes(getSrcs(), getPack()),
      getElementTypes(getResult(), getPack()));
}

//===----------------------------------------------------------------------===//
// Dots
//===----------------------------------------------------------------------===//

static LogicalResult verifyMatrices(Operation *op, Value a, Value b, Value c) {
  size_t rank = shapeOf(c).size();
  if (rank < 2 || shapeOf(a).size() != rank || shapeOf(b).size() != rank)
    return op->emitOpError("needs operands of one rank, two or more");
  return success();
}

static LogicalResult verifyDotShapes(Operation *op, ArrayRef<int64_t> a,
                                     ArrayRef<int64_t> b, Value result) {
  if (a.drop_back(2) != b.drop_back(2) || a.back() != b.drop_back().back())
    return op->emitOpError()
           << "cannot multiply [" << a << "] by [" << b << "]";
  Shape expected(a);
  expected.back() = b.back();
  return verifyShape(op, result, expected);
}

LogicalResult DotOp::verify() {
  if (failed(verifyMatrices(*this, getA(), getB(), getC())))
    return failure();
  Type a = getElementTypeOrSelf(getA());
  Type b = getElementTypeOrSelf(getB());
  Type c = getElementTypeOrSelf(getC());
  if (a.isInteger() != c.isInteger() || b.isInteger() != c.isInteger())
    return emitOpError("cannot mix integers and floats");
  if (a.getIntOrFloatBitWidth() != b.getIntOrFloatBitWidth() ||
      a.getIntOrFloatBitWidth() > c.getIntOrFloatBitWidth())
    return emitOpError(
        "needs operands of one width, and an accumulator no narrower");
  return verifyDotShapes(*this, shapeOf(getA()), shapeOf(getB()), getResult());
}

/// A float may also come as its bits.
static bool canHold(Type element, ScaledFormat format) {
  switch (format) {
  case ScaledFormat::E4M3:
    return isa<Float8E4M3FNType>(element) || element.isInteger(8);
  case ScaledFormat::E5M2:
    return isa<Float8E5M2Type>(element) || element.isInteger(8);
  case ScaledFormat::E2M1:
    return element.isInteger(8);
  case ScaledFormat::BF16:
    return element.isBF16() || element.isInteger(16);
  case ScaledFormat::FP16:
    return element.isF16() || element.isInteger(16);
  case ScaledFormat::E2M3:
  case ScaledFormat::E3M2:
    // Triton names these, but defines no way to store them.
    return false;
  }
  llvm_unreachable("unknown format");
}

/// Returns the operand's shape in numbers, as opposed to bytes.
static FailureOr<Shape> verifyScaledOperand(Operation *op, Value operand,
                                            Value scales, ScaledFormat format,
                                            bool isPackedAlongK, size_t kDim,
                                            size_t otherDim) {
  if (!canHold(getElementTypeOrSelf(operand), format))
    return op->emitOpError() << "cannot read " << stringifyEnum(format)
                             << " from " << getElementTypeOrSelf(operand);
  Shape shape(shapeOf(operand));
  if (format == ScaledFormat::E2M1)
    shape[isPackedAlongK ? kDim : otherDim] *= 2;
  if (!scales)
    return shape;

  if (getElementTypeOrSelf(scales).getIntOrFloatBitWidth() != 8)
    return op->emitOpError("needs scales of 8 bits");
  Shape expected = shape;
  expected.erase(expected.begin() + kDim);
  expected.push_back(std::min(shapeOf(scales).back(), shape[kDim]));
  if (failed(verifyShape(op, scales, expected, "scales")))
    return failure();
  return shape;
}

LogicalResult DotScaledOp::verify() {
  if (failed(verifyMatrices(*this, getA(), getB(), getC())))
    return failure();
  size_t columns = getType().getRank() - 1;
  size_t rows = columns - 1;
  FailureOr<Shape> a = verifyScaledOperand(
      *this, getA(), getAScale(), getAFormat(), getLhsKPack(), columns, rows);
  if (failed(a))
    return failure();
  FailureOr<Shape> b = verifyScaledOperand(
      *this, getB(), getBScale(), getBFormat(), getRhsKPack(), rows, columns);
  return failed(b) ? failure() : verifyDotShapes(*this, *a, *b, getResult());
}

//===----------------------------------------------------------------------===//
// The rest
//===----------------------------------------------------------------------===//

LogicalResult HistogramOp::verify() {
  if (shapeOf(getSrc()).size() != 1 || getType().getRank() != 1)
    return emitOpError("needs a source and a result of rank one");
  return success();
}

LogicalResult GatherOp::verify() {
  Shape shape(shapeOf(getSrc()));
  ArrayRef<int64_t> indices = shapeOf(getIndices());
  if (failed(verifyAxis(*this, getAxis(), shape.size())))
    return failure();
  if (indices.size() == shape.size())
    shape[getAxis()] = indices[getAxis()];
  if (getElementTypeOrSelf(getSrc()) != getType().getElementType())
    return emitOpError("must keep the element type");
  return failure(failed(verifyShape(*this, getIndices(), shape, "indices")) ||
                 failed(verifyShape(*this, getResult(), shape)));
}

LogicalResult FuncOp::verify() {
  for (unsigned index : llvm::seq(getNumArguments())) {
    for (StringRef name : {kDivisibilityAttrName, kPointerRangeAttrName}) {
      Attribute hint = getArgAttr(index, name);
      auto number = dyn_cast_if_present<IntegerAttr>(hint);
      if (hint && !(number && number.getValue().isStrictlyPositive() &&
                    number.getValue().isSignedIntN(64)))
        return emitOpError() << name << " of argument " << index
                             << " must be a positive integer";
    }
  }
  return success();
}

LogicalResult ReturnOp::verify() {
  ArrayRef<Type> expected = getParentOp().getResultTypes();
  if (!llvm::equal(getOperandTypes(), expected))
    return emitOpError() << "must return (" << expected << ")";
  return success();
}

LogicalResult PrintOp::verify() {
  if (getIsSigned().size() != getArgs().size())
    return emitOpError("needs an entry in isSigned for each argument");
  return success();
}
