//===- VerifyRawOperands.cpp - Verifiers of accesses and DPAS -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/VISA/IR/VISA.h"

using namespace mlir;
using namespace kiln::visa;

/// Checks an operand that is read as adjacent bytes. No `types` means any.
static LogicalResult verifyRaw(OpOperand &use, StringRef name,
                               ArrayRef<ElementType> types,
                               unsigned alignment = registerBytes) {
  auto refuse = [&] {
    return use.getOwner()->emitOpError("needs ") << name << " to ";
  };
  auto region = use.get().getDefiningOp<RegionOp>();
  if (!region || region.getNegated() || region.getAbsolute() ||
      region.getRowStride() != 1 || region.getWidth() != 1)
    return refuse() << "be a plain region <1, 1, 0>";
  Variable variable(region.getVariable());
  if (!types.empty() && !llvm::is_contained(types, variable.type))
    return refuse() << "have one of the types "
                    << llvm::map_to_vector(types, stringifyElementType);
  unsigned start = region.getOffset() * getBytes(variable.type);
  if (start + getExtent(use) > variable.getSizeInBytes())
    return refuse() << "have " << getExtent(use) << " bytes";
  if (variable.getAlignmentAt(start) < alignment)
    return refuse() << "be aligned to " << alignment << " bytes";
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

template <typename OpTy>
static LogicalResult verifyAccess(OpTy op) {
  Message message = op.getMessage();
  if ((message.channels != 1 && message.channels != laneCount) ||
      getFirstChannel(op.getMask()) != 0)
    return op.emitOpError("needs the first channel, or the first 16");
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, message.bytes))
    return op.emitOpError("needs elements of 1, 2, 4 or 8 bytes");
  unsigned limit =
      message.isTransposed() ? 8 * registerBytes / message.bytes : 4;
  limit = message.bytes < 4 || std::is_same_v<OpTy, AtomicOp>
              ? 1
              : std::min(limit, 64U);
  if (message.count > limit ||
      (message.count != 3 && !llvm::isPowerOf2_32(message.count)))
    return op.emitOpError("needs 3 elements or a power of two, and at most ")
           << limit;

  Value predicate = op.getPredicate();
  if (predicate
          ? predicate.getDefiningOp<PredicateOp>().getCount() < message.channels
          : op.getInverted())
    return op.emitOpError("needs a predicate of ")
           << message.channels << " channels";
  for (OpOperand &use : op->getOpOperands()) {
    bool isAddress = &use == &op.getAddressMutable();
    if (use.get() != predicate &&
        failed(verifyRaw(use, isAddress ? "the address" : "the data", {})))
      return failure();
  }
  return success();
}

LogicalResult LoadOp::verify() { return verifyAccess(*this); }

LogicalResult LoadBlockOp::verify() {
  constexpr unsigned maxRows = 32;
  if (!llvm::is_contained({1U, 2U, 4U}, getBytes()) ||
      !llvm::isPowerOf2_32(getCount() * getColumns() * getRows()) ||
      getCount() * getColumns() * getBytes() > registerBytes ||
      getRows() > maxRows)
    return emitOpError("needs powers of two, and at most ")
           << maxRows << " rows of " << registerBytes << " bytes";
  OpOperand *data = visa::getDestination(*this);
  return data ? verifyRaw(*data, "the data", {}) : success();
}

LogicalResult StoreOp::verify() { return verifyAccess(*this); }

LogicalResult AtomicOp::verify() {
  size_t needed = getKind() == AtomicKind::ICAS ? 2 : 1;
  if (getData().size() != needed)
    return emitOpError("needs ") << needed << " values";
  if (getBytes() < 4)
    return emitOpError("needs elements of 4 or 8 bytes");
  return verifyAccess(*this);
}

//===----------------------------------------------------------------------===//
// DPAS
//===----------------------------------------------------------------------===//

namespace {

/// Precisions that can be multiplied with one another.
struct PrecisionFamily {
  SmallVector<Precision> members;
  SmallVector<ElementType> accumulators;
  bool takesScales;
  bool needsMicroscaling;
};

} // namespace

static PrecisionFamily getFamily(Precision precision) {
  using enum Precision;
  using T = ElementType;
  switch (precision) {
  case BF:
    return {{BF}, {T::F, T::BF}, true, false};
  case HF:
    return {{HF}, {T::F, T::HF}, true, false};
  case TF32:
    return {{TF32}, {T::F}, false, false};
  case BF8:
  case HF8:
    return {{BF8, HF8}, {T::F, T::BF}, true, true};
  case E2M1:
    return {{E2M1}, {T::F, T::BF}, true, true};
  default:
    return {{U2, S2, U4, S4, U8, S8}, {T::D, T::UD}, false, false};
  }
}

/// Checks a scale, if it is there, that has `count` bytes for each block.
static LogicalResult verifyScale(MutableOperandRange scale, StringRef name,
                                 const DpasShape &shape, unsigned count) {
  if (scale.empty())
    return success();
  if (failed(verifyRaw(scale[0], name, ElementType::UB, count)))
    return failure();
  auto region = scale[0].get().getDefiningOp<RegionOp>();
  Variable variable(region.getVariable());
  unsigned start = region.getOffset();
  if (shape.getScaleBlocks() > 1 &&
      (variable.baseAlignment < registerBytes ||
       variable.countRegisters(start, start + getExtent(scale[0])) > 1))
    return scale.getOwner()->emitOpError("needs ")
           << name << " to lie in one register of an aligned variable";
  return success();
}

LogicalResult DpasOp::verify() {
  using enum ElementType;
  DpasShape shape{getPrecisionB(), getPrecisionA(), getRows()};
  PrecisionFamily family = getFamily(shape.b);
  StringRef precision = stringifyPrecision(shape.b);
  if (!llvm::is_contained(family.members, shape.a))
    return emitOpError("cannot multiply ")
           << stringifyPrecision(shape.a) << " by " << precision;
  if (shape.rows == 0 || shape.rows > DpasShape::maxRows)
    return emitOpError("needs 1 to 8 rows");
  if (isScaled() && !family.takesScales)
    return emitOpError("cannot scale ") << precision;
  if (isScaled() && shape.rows != DpasShape::maxRows)
    return emitOpError("needs 8 rows to take scales");
  StringRef chip = (*this)->getParentOfType<KernelOp>().getChip();
  if ((isScaled() || family.needsMicroscaling) &&
      !lookupPlatform(chip, getLoc())->hasMicroscaling)
    return emitOpError("has ") << (isScaled() ? "block scales" : precision)
                               << ", which " << chip << " lacks";

  SmallVector<ElementType> packed = {UD};
  if (!isScaled())
    packed.push_back(D);
  unsigned alignmentOfA =
      isScaled() ? registerBytes : shape.getBytesOfA() / shape.rows;
  return failure(
      failed(verifyRaw(getDestinationMutable(), "the destination",
                       family.accumulators)) ||
      (getAccumulator() &&
       failed(verifyRaw(getAccumulatorMutable()[0], "the accumulator",
                        family.accumulators))) ||
      failed(verifyRaw(getBMutable(), "B", packed)) ||
      failed(verifyRaw(getAMutable(), "A", packed, alignmentOfA)) ||
      failed(verifyScale(getScaleBMutable(), "B's scale", shape,
                         DpasShape::columns)) ||
      failed(verifyScale(getScaleAMutable(), "A's scale", shape, shape.rows)));
}
