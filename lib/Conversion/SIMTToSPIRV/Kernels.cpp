//===- Kernels.cpp - The form of an OpenCL kernel -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Unpredicate.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kiln;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static MemRefType inSpace(MemRefType type, gpu::AddressSpace space) {
  return MemRefType::Builder(type).setMemorySpace(
      gpu::AddressSpaceAttr::get(type.getContext(), space));
}

/// Makes bf16 an integer, and the default address space global memory: in
/// SPIR-V that space would be the stack.
static void replaceTypes(gpu::GPUModuleOp module) {
  Builder b(module);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](BFloat16Type) -> Type { return b.getI16Type(); });
  replacer.addReplacement([&](FloatAttr number) -> Attribute {
    if (!number.getType().isBF16())
      return number;
    return b.getIntegerAttr(b.getI16Type(), number.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](DenseElementsAttr numbers) -> Attribute {
    return numbers.getElementType().isBF16() ? numbers.bitcast(b.getI16Type())
                                             : numbers;
  });
  replacer.addReplacement([&](LLVM::LLVMPointerType type) -> Type {
    return type.getAddressSpace() != 0
               ? type
               : b.getType<LLVM::LLVMPointerType>(simt::globalSpace);
  });
  replacer.addReplacement([](MemRefType type) -> Type {
    // The other vendors' number for the stack.
    if (auto number = dyn_cast_if_present<IntegerAttr>(type.getMemorySpace());
        number && number.getValue() == 5)
      return inSpace(type, gpu::AddressSpace::Private);
    return type.getMemorySpace() ? type
                                 : inSpace(type, gpu::AddressSpace::Global);
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// Undoes replaceTypes() for a buffer that does lie in `space`.
static LogicalResult restoreSpace(Value buffer, gpu::AddressSpace space) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type != inSpace(type, gpu::AddressSpace::Global))
    return success();
  for (Operation *user : buffer.getUsers())
    if (!isa<memref::LoadOp, memref::StoreOp>(user))
      return emitError(user->getLoc(), "this use of a buffer needs its type "
                                       "to name the address space '")
             << stringifyEnum(space) << "'";
  buffer.setType(inSpace(type, space));
  return success();
}

static WalkResult restoreSpaces(Operation *op) {
  if (auto alloca = dyn_cast<memref::AllocaOp>(op))
    return restoreSpace(alloca, gpu::AddressSpace::Private);
  if (auto function = dyn_cast<gpu::GPUFuncOp>(op)) {
    for (Value buffer : function.getWorkgroupAttributions())
      if (failed(restoreSpace(buffer, gpu::AddressSpace::Workgroup)))
        return failure();
    for (Value buffer : function.getPrivateAttributions())
      if (failed(restoreSpace(buffer, gpu::AddressSpace::Private)))
        return failure();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

/// The type that has the bytes which a launch passes for `type`.
static Type getParameterType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!isa<VectorType>(type) && !type.isInteger(1))
    return type;
  if (element.isInteger(1))
    element = IntegerType::get(type.getContext(), 8);
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getNumElements() == 1)
    return element;
  return VectorType::get(
      static_cast<int64_t>(llvm::PowerOf2Ceil(vector.getNumElements())),
      element);
}

/// OpenCL's kernels take no booleans, and vectors of only some lengths.
static LogicalResult adaptParameter(BlockArgument parameter) {
  constexpr int64_t maxLength = 16;
  Type type = parameter.getType();
  auto vector = dyn_cast<VectorType>(type);
  if (vector && vector.getNumElements() > maxLength)
    return emitError(parameter.getLoc(), "SPIR-V cannot pass ")
           << type << "; a vector argument has at most " << maxLength
           << " elements";
  if (getParameterType(type) == type)
    return success();

  auto uses = llvm::to_vector(llvm::make_pointer_range(parameter.getUses()));
  parameter.setType(getParameterType(type));
  auto b = ImplicitLocOpBuilder::atBlockBegin(parameter.getLoc(),
                                              parameter.getOwner());
  SmallVector<Value> elements{parameter};
  if (isa<VectorType>(parameter.getType()))
    elements = vector::ToElementsOp::create(b, parameter)
                   .getElements()
                   .take_front(vector.getNumElements());
  for (Value &element : elements)
    element = simt::narrowTo(b, element, getElementTypeOrSelf(type));
  Value value = vector ? vector::FromElementsOp::create(b, vector, elements)
                       : elements.front();
  for (OpOperand *use : uses)
    use->set(value);
  return success();
}

static LogicalResult adaptParameters(gpu::GPUFuncOp kernel) {
  auto parameters =
      kernel.getArguments().take_front(kernel.getFunctionType().getNumInputs());
  for (BlockArgument parameter : parameters)
    if (failed(adaptParameter(parameter)))
      return failure();
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   ValueRange(parameters).getTypes(), {}));
  return success();
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

/// A launch gives no size, so each kernel declares an array of its own.
static void declareSharedMemory(gpu::GPUFuncOp kernel, SymbolTable &symbols) {
  LLVM::GlobalOp memory;
  kernel.walk([&](simt::SharedAllocOp op) {
    if (!op.getOffset())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
    if (!memory) {
      memory = LLVM::GlobalOp::create(
          b,
          LLVM::LLVMArrayType::get(b.getI8Type(), simt::getSharedBytes(kernel)),
          /*isConstant=*/false, LLVM::Linkage::Internal, "__kiln_shared",
          Attribute(), simt::sharedBaseAlignment, simt::sharedSpace);
      symbols.insert(memory, Block::iterator(kernel));
    }
    b.setInsertionPoint(op);
    Value base = LLVM::AddressOfOp::create(b, memory);
    Value offset = simt::createI32(b, static_cast<int32_t>(*op.getOffset()));
    op.replaceAllUsesWith(LLVM::GEPOp::create(b, op.getType(), b.getI8Type(),
                                              base, ValueRange(offset))
                              .getResult());
    op.erase();
  });
}

LogicalResult spirv::prepareKernels(gpu::GPUModuleOp module,
                                    bool keepPredicates) {
  replaceTypes(module);
  if (module.walk(restoreSpaces).wasInterrupted())
    return failure();

  if (!keepPredicates)
    unpredicateLoads(module);
  SymbolTable symbols(module);
  for (gpu::GPUFuncOp function : module.getOps<gpu::GPUFuncOp>()) {
    if (!function.isKernel())
      continue;
    if (failed(adaptParameters(function)))
      return failure();
    declareSharedMemory(function, symbols);
    expandAssertions(function);
  }
  return success();
}
