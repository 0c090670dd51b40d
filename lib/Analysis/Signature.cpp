//===- Signature.cpp - A kernel's arguments -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Signature.h"

#include "kiln/Bundle/DType.h"
#include "kiln/Dialect/TT/IR/TT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;
using namespace kiln;

static bool isGlobal(MemRefType type) {
  Attribute space = type.getMemorySpace();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Global;
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return !space || (number && number.getValue() == tt::kGlobalAddressSpace);
}

/// The elements from the first of a view to its last.
static uint64_t getSpan(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  if (llvm::is_contained(shape, 0))
    return 0;
  uint64_t span = 1;
  for (auto [size, stride] : llvm::zip_equal(shape, strides))
    span = llvm::SaturatingMultiplyAdd<uint64_t>(
        size - 1, std::max<int64_t>(stride, 0), span);
  return span;
}

/// Fails if a launch cannot pass a value of `type`.
static FailureOr<Argument> describe(Type type) {
  Argument argument;
  Type element = type;
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type)) {
    if (pointer.getAddressSpace() > tt::kGlobalAddressSpace)
      return failure();
    return argument;
  }
  if (auto pointer = dyn_cast<tt::PointerType>(type)) {
    if (pointer.getAddressSpace() > tt::kGlobalAddressSpace)
      return failure();
    element = pointer.getPointeeType();
    if (tt::isScalarPointer(element))
      element = IntegerType::get(type.getContext(), 64);
  } else if (auto memref = dyn_cast<MemRefType>(type)) {
    if (!memref.isStrided() || !isGlobal(memref))
      return failure();
    element = memref.getElementType();
    SmallVector<int64_t> strides = memref.getStridesAndOffset().first;
    if (!memref.hasStaticShape() || (!memref.getLayout().isIdentity() &&
                                     ShapedType::isDynamicShape(strides))) {
      argument.kind = Argument::Kind::Descriptor;
      argument.rank = memref.getRank();
    } else {
      argument.minElements = getSpan(memref.getShape(), strides);
    }
    // A descriptor's sizes would count numbers, and the memref's count vectors.
    if (auto vector = dyn_cast<VectorType>(element); vector && !argument.rank) {
      element = vector.getElementType();
      argument.minElements *= llvm::PowerOf2Ceil(vector.getNumElements());
    }
  } else if (auto descriptor = dyn_cast<tt::TensorDescType>(type)) {
    argument.kind = Argument::Kind::Descriptor;
    argument.rank = descriptor.getBlockType().getRank();
    element = descriptor.getSignlessBlockType().getElementType();
  } else if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable())
      return failure();
    argument.kind = Argument::Kind::Vector;
    argument.lanes = vector.getNumElements();
    element = vector.getElementType();
  } else {
    argument.kind = Argument::Kind::Scalar;
  }

  llvm::raw_string_ostream(argument.dtype) << element;
  if (llvm::errorToBool(lookupDType(argument.dtype).takeError()))
    return failure();
  return argument;
}

/// Sets `value` to a hint of argument `index`, if the argument has it.
template <typename T>
static LogicalResult readHint(FunctionOpInterface kernel, unsigned index,
                              StringRef name, T &value) {
  Attribute hint = kernel.getArgAttr(index, name);
  if (!hint)
    return success();
  auto number = dyn_cast<IntegerAttr>(hint);
  if (!number || !number.getValue().isStrictlyPositive() ||
      !number.getValue().isIntN(std::numeric_limits<T>::digits))
    return kernel.emitError("'") << name << "' of argument " << index
                                 << " must be a positive integer";
  value = number.getValue().getZExtValue();
  return success();
}

FailureOr<std::vector<Argument>>
kiln::getSignature(FunctionOpInterface kernel) {
  std::vector<Argument> arguments;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    FailureOr<Argument> argument = describe(type);
    if (failed(argument))
      return kernel.emitError("argument ")
             << index << " has type " << type << ", which a launch cannot pass";
    if (!kernel.isExternal())
      if (auto name =
              kernel.getArgument(index).getLoc()->findInstanceOf<NameLoc>())
        argument->name = name.getName().str();

    // Divisibility means nothing for a float.
    if ((argument->isAddress() || type.isIntOrIndex()) &&
        failed(readHint(kernel, index, tt::kDivisibilityAttrName,
                        argument->divisibility)))
      return failure();
    if (argument->isAddress() &&
        failed(readHint(kernel, index, tt::kPointerRangeAttrName,
                        argument->pointerRange)))
      return failure();
    arguments.push_back(std::move(*argument));
  }
  return arguments;
}
