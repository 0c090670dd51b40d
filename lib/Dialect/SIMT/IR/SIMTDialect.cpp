//===- SIMTDialect.cpp - The simt dialect and its attributes --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

#include "kiln/Dialect/SIMT/IR/SIMTDialect.cpp.inc"
#include "kiln/Dialect/SIMT/IR/SIMTEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "kiln/Dialect/SIMT/IR/SIMTAttrs.cpp.inc"

static constexpr StringLiteral chipName =
    SIMTDialect::ChipAttrHelper::getNameStr();
static constexpr StringLiteral sharedBytesName =
    SIMTDialect::SharedBytesAttrHelper::getNameStr();
static constexpr StringLiteral minBlocksName =
    SIMTDialect::MinBlocksAttrHelper::getNameStr();
static constexpr StringLiteral occupancyName = "simt.occupancy";

namespace {
struct SIMTInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void SIMTDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "kiln/Dialect/SIMT/IR/SIMTAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kiln/Dialect/SIMT/IR/SIMTOps.cpp.inc"
      >();
  addInterfaces<SIMTInlinerInterface>();
}

static LogicalResult verifyString(Operation *op, NamedAttribute attr) {
  if (isa<StringAttr>(attr.getValue()))
    return success();
  return op->emitError() << attr.getName() << " must be a string";
}

static LogicalResult verifyCount(Operation *op, NamedAttribute attr,
                                 int64_t least) {
  auto count = dyn_cast<IntegerAttr>(attr.getValue());
  if (count && count.getType().isSignlessInteger() &&
      count.getValue().sge(least) && count.getValue().isIntN(31))
    return success();
  return op->emitError() << attr.getName() << " must be an integer from "
                         << least << " to " << INT32_MAX;
}

LogicalResult SIMTDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  StringAttr name = attr.getName();
  if (name == chipName) {
    if (failed(verifyString(op, attr)))
      return failure();
    if (llvm::Error error =
            lookupChip(cast<StringAttr>(attr.getValue())).takeError())
      return op->emitError(llvm::toString(std::move(error)));
    return success();
  }
  if (name == neededBytesName && hasSingleEffect<MemoryEffects::Allocate>(op))
    return verifyString(op, attr);
  if (name == "simt.segment" && op->getName().getStringRef() == "gpu.shuffle")
    return verifyCount(op, attr, 1);
  if (!isa<FunctionOpInterface>(op))
    return op->emitError() << name << " is not an attribute of this op";
  if (name == sharedBytesName)
    return verifyCount(op, attr, 0);
  if (name == minBlocksName || name == occupancyName ||
      name == consumerThreadsName)
    return verifyCount(op, attr, 1);
  if (name == kernelAttrName.getName() || name == guardAttrName.getName() ||
      name == blocksName || name == tilesName)
    return verifyString(op, attr);
  return op->emitError() << name << " is not an attribute of a function";
}

LogicalResult SIMTDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute attr) {
  if (attr.getName() == paramAttrName.getName())
    return verifyString(op, attr);
  if (attr.getName() == tensorMapName && isa<TensorMapAttr>(attr.getValue()))
    return success();
  return op->emitError() << attr.getName()
                         << " is not an attribute of an argument";
}

bool simt::isPointerTo(Type type, unsigned addressSpace) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer && pointer.getAddressSpace() == addressSpace;
}

bool simt::isShared(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return isPointerTo(type, sharedSpace) || isPointerTo(type, clusterSpace);
  auto number = dyn_cast_if_present<IntegerAttr>(memref.getMemorySpace());
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(memref) ||
         (number && number.getValue() == sharedSpace);
}

unsigned simt::getBitWidth(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return (vector ? vector.getNumElements() : 1) *
         getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

const Chip *simt::getChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<StringAttr>(chipName))
      return findChip(name);
  return nullptr;
}

void simt::setChip(Operation *module, const Chip &chip) {
  module->setAttr(chipName, StringAttr::get(module->getContext(), chip.name));
}

bool simt::convertsFloat8(const Chip &chip, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (chip.float8 == Float8Formats::FNUZ)
    return isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(element);
  return chip.float8 == Float8Formats::OCP &&
         isa<Float8E4M3FNType, Float8E5M2Type>(element);
}

const Chip *simt::requireChip(Operation *op) {
  const Chip *chip = getChip(op);
  if (!chip)
    emitError(op->getLoc()) << "no enclosing module has a '" << chipName
                            << "' attribute to name the target";
  return chip;
}

uint64_t simt::getSharedBytes(Operation *function) {
  auto bytes = function->getAttrOfType<IntegerAttr>(sharedBytesName);
  return bytes ? bytes.getInt() : 0;
}

void simt::setSharedBytes(Operation *function, uint64_t bytes) {
  function->setAttr(sharedBytesName,
                    Builder(function).getI64IntegerAttr(bytes));
}

std::optional<unsigned> simt::getMinBlocks(Operation *function) {
  if (auto blocks = function->getAttrOfType<IntegerAttr>(minBlocksName))
    return blocks.getInt();
  return std::nullopt;
}

void simt::setMinBlocks(Operation *function, unsigned blocks) {
  function->setAttr(minBlocksName, Builder(function).getI64IntegerAttr(blocks));
}

std::optional<unsigned> simt::getOccupancy(Operation *function) {
  if (auto blocks = function->getAttrOfType<IntegerAttr>(occupancyName))
    return blocks.getInt();
  return std::nullopt;
}

void simt::setOccupancy(Operation *function, unsigned blocks) {
  function->setAttr(occupancyName, Builder(function).getI64IntegerAttr(blocks));
}
