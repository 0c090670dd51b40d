//===- TTTypes.cpp - Types of the tt dialect ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/TT/IR/TTTypes.cpp.inc"

void TTDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kiln/Dialect/TT/IR/TTTypes.cpp.inc"
      >();
}

static bool isTileOfNumbers(Type type) {
  return isTile(type) && getElementTypeOrSelf(type).isIntOrFloat();
}

LogicalResult PointerType::verify(function_ref<InFlightDiagnostic()> emitError,
                                  Type pointeeType, unsigned addressSpace) {
  if (!pointeeType.isIntOrFloat() && !isScalarPointer(pointeeType) &&
      !isTileOfNumbers(pointeeType))
    return emitError() << "cannot point to " << pointeeType;
  if (addressSpace != kGlobalAddressSpace &&
      addressSpace != kSharedAddressSpace &&
      addressSpace != kClusterAddressSpace)
    return emitError() << "address space " << addressSpace
                       << " is neither global (1) nor shared (3)";
  return success();
}

LogicalResult
TensorDescType::verify(function_ref<InFlightDiagnostic()> emitError,
                       RankedTensorType blockType) {
  if (!isTileOfNumbers(blockType))
    return emitError() << "a descriptor's block must be a power-of-two tile of "
                          "numbers, not "
                       << blockType;
  return success();
}

RankedTensorType TensorDescType::getSignlessBlockType() const {
  RankedTensorType block = getBlockType();
  if (!block.getElementType().isInteger())
    return block;
  return block.clone(
      IntegerType::get(getContext(), block.getElementTypeBitWidth()));
}

bool tt::isTile(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() == 0)
    return false;
  unsigned indexBits = 0;
  for (int64_t size : tensor.getShape()) {
    if (size <= 0 || !llvm::isPowerOf2_64(size))
      return false;
    indexBits += llvm::Log2_64(size);
  }
  return indexBits < 31;
}

bool tt::isScalarPointer(Type type) {
  return isa<PointerType>(type) && !isBlockPointer(type);
}

bool tt::isBlockPointer(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && isa<RankedTensorType>(pointer.getPointeeType());
}

ArrayRef<int64_t> tt::getShape(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getShape();
  return {};
}

Type tt::withElementType(Type type, Type elementType) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.clone(elementType);
  return elementType;
}

Type tt::getPointeeType(Type type) {
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(type));
  return pointer ? withElementType(type, pointer.getPointeeType()) : type;
}

Type tt::getMaskType(Type type) {
  return withElementType(type, IntegerType::get(type.getContext(), 1));
}

Type tt::getBasePointerType(Type type) {
  if (auto descriptor = dyn_cast<TensorDescType>(type))
    return PointerType::get(descriptor.getSignlessBlockType().getElementType());
  auto pointer = cast<PointerType>(type);
  return PointerType::get(getElementTypeOrSelf(pointer.getPointeeType()),
                          pointer.getAddressSpace());
}
