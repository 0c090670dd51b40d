//===- Supported.cpp - What the back ends take ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Supported.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

static bool isSupportedSpace(uint64_t space) {
  constexpr unsigned stackSpace = 5;
  return llvm::is_contained(
      {genericSpace, globalSpace, sharedSpace, stackSpace}, space);
}

/// If not, LLVM packs a vector of `type` tighter than an array of it.
static bool fillsItsBytes(Type type) {
  return !type.isInteger() ||
         llvm::is_contained({8U, 16U, 32U, 64U}, getBitWidth(type));
}

static bool isSupportedType(Type type) {
  if (auto memref = dyn_cast<MemRefType>(type)) {
    auto space = dyn_cast_if_present<IntegerAttr>(memref.getMemorySpace());
    return isSupportedType(memref.getElementType()) &&
           (!space || isSupportedSpace(space.getValue().getLimitedValue()));
  }
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return isSupportedSpace(pointer.getAddressSpace());
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getRank() == 1 && !vector.isScalable() &&
           isSupportedType(vector.getElementType());
  return type.isIndex() || isSupportedNumber(type);
}

static bool isSupportedOp(Operation *op) {
  if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
    return isa<LLVM::GEPOp, LLVM::PtrToIntOp, LLVM::IntToPtrOp, LLVM::ZeroOp,
               LLVM::ConstantOp, LLVM::PoisonOp, LLVM::ICmpOp, LLVM::SelectOp,
               LLVM::BitcastOp, LLVM::AssumeOp>(op);
  return !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp, gpu::LaunchOp,
              gpu::WarpExecuteOnLane0Op, vector::MaskOp, vector::PrintOp>(op);
}

static LogicalResult checkVectorAccess(Operation *op) {
  for (Type type : op->getOperandTypes())
    if (auto memref = dyn_cast<MemRefType>(type);
        memref && !fillsItsBytes(memref.getElementType()))
      return emitError(op->getLoc(), "kernels cannot access vectors of ")
             << memref.getElementType() << "; access the elements one by one";
  return success();
}

static LogicalResult checkAtomic(Operation *op, const Chip &chip) {
  Type type = op->getResult(0).getType();
  auto update = dyn_cast<memref::AtomicRMWOp>(op);
  // Upstream compares and swaps only integers, and takes 8-bit floats for such.
  bool computesOnFloats =
      update
          ? type.isFloat(8) && update.getKind() != arith::AtomicRMWKind::assign
          : type.isFloat();
  if (!fillsItsBytes(type) || computesOnFloats)
    return emitError(op->getLoc(), "kernels cannot use '")
           << op->getName() << "' on " << type;
  if (getBitWidth(type) < 32 && !chip.hasNarrowAtomics)
    return emitError(op->getLoc()) << chip.name << " has no '" << op->getName()
                                   << "' of " << getBitWidth(type) << " bits";
  return success();
}

LogicalResult simt::checkSupported(Operation *op, const Chip &chip) {
  // A constant that was hoisted has lost its place.
  Location loc = op->getLoc();
  if (isa<UnknownLoc>(loc) && !op->use_empty())
    loc = op->user_begin()->getLoc();
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  for (Type type : types)
    if (!isSupportedType(type) &&
        !(chip.maxClusterBlocks &&
          isPointerTo(getElementTypeOrSelf(type), clusterSpace)))
      return emitError(loc, "kernels cannot use the type ") << type;

  if (!isSupportedOp(op))
    return emitError(loc, "kernels cannot use '") << op->getName() << "'";
  if (isa_and_present<vector::VectorDialect>(op->getDialect()))
    return checkVectorAccess(op);
  if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
    return checkAtomic(op, chip);

  if (auto truncate = dyn_cast<arith::TruncFOp>(op)) {
    arith::RoundingMode mode = truncate.getRoundingmode().value_or(
        arith::RoundingMode::to_nearest_even);
    if (mode != arith::RoundingMode::to_nearest_even &&
        mode != arith::RoundingMode::toward_zero)
      return emitError(op->getLoc(), "kernels cannot use the rounding mode '")
             << stringifyEnum(mode) << "'";
  }
  return success();
}
