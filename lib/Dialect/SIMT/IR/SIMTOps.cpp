//===- SIMTOps.cpp - Operations of the simt dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln::simt;

#define GET_OP_CLASSES
#include "kiln/Dialect/SIMT/IR/SIMTOps.cpp.inc"

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// Keeps an op in its place among all accesses to memory.
static void touchAllMemory(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static LogicalResult verifyAccessSize(Operation *op, Type type) {
  unsigned bytes = getBitWidth(type) / 8;
  if (llvm::isPowerOf2_32(bytes) && bytes <= 16)
    return success();
  return op->emitOpError("must access 1, 2, 4, 8 or 16 bytes, not ") << bytes;
}

/// Drops a true predicate, or the whole op if its predicate is false.
template <typename OpTy>
static LogicalResult foldPredicate(OpTy op, PatternRewriter &rewriter) {
  APInt predicate;
  if (!op.getPredicate() ||
      !matchPattern(op.getPredicate(), m_ConstantInt(&predicate)))
    return failure();
  if (predicate.isZero())
    rewriter.eraseOp(op);
  else
    rewriter.modifyOpInPlace(op, [&] { op.getPredicateMutable().clear(); });
  return success();
}

LogicalResult LoadOp::verify() {
  if (!getPredicate() != !getOther())
    return emitOpError("needs both a predicate and another value, or neither");
  if (getCache() == CacheHint::WB || getCache() == CacheHint::WT)
    return emitOpError("cannot take a store's cache hint");
  return verifyAccessSize(*this, getType());
}

void LoadOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getPtrMutable());
  if (getIsVolatile())
    touchAllMemory(effects);
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  APInt predicate;
  if (!op.getPredicate() ||
      !matchPattern(op.getPredicate(), m_ConstantInt(&predicate)))
    return failure();
  if (predicate.isZero()) {
    rewriter.replaceOp(op, op.getOther());
    return success();
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getPredicateMutable().clear();
    op.getOtherMutable().clear();
  });
  return success();
}

LogicalResult StoreOp::verify() {
  if (getCache() == CacheHint::CA || getCache() == CacheHint::CV)
    return emitOpError("cannot take a load's cache hint");
  return verifyAccessSize(*this, getValue().getType());
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  return foldPredicate(op, rewriter);
}

static void getAtomicEffects(OpOperand &ptr, Ordering ordering,
                             Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &ptr);
  effects.emplace_back(MemoryEffects::Write::get(), &ptr);
  if (ordering != Ordering::Relaxed)
    touchAllMemory(effects);
}

LogicalResult AtomicRMWOp::verify() {
  if (auto vector = dyn_cast<VectorType>(getType())) {
    const Chip *chip = getChip(*this);
    unsigned bytes = getBitWidth(vector) / 8;
    if (getKind() != AtomicKind::FAdd || isShared(getPtr().getType()) ||
        vector.getNumElements() < 2 || !llvm::isPowerOf2_32(bytes) ||
        (chip && bytes > chip->maxAtomicBytes))
      return emitOpError("cannot take ") << vector << " here";
    return success();
  }
  if (getKind() == AtomicKind::Exch ||
      isa<FloatType>(getType()) == (getKind() == AtomicKind::FAdd))
    return success();
  return emitOpError("of kind '")
         << stringifyEnum(getKind()) << "' cannot take " << getType();
}

void AtomicRMWOp::getEffects(Effects &effects) {
  getAtomicEffects(getPtrMutable(), getOrdering(), effects);
}

void AtomicCASOp::getEffects(Effects &effects) {
  getAtomicEffects(getPtrMutable(), getOrdering(), effects);
}

LogicalResult CopyAsyncOp::verify() {
  if (!llvm::is_contained({4U, 8U, 16U}, getBytes()))
    return emitOpError("must copy 4, 8 or 16 bytes, not ") << getBytes();
  if (!getDirect())
    return success();
  if (getPredicate() && !getFill())
    return emitOpError("needs `fill` to be direct under a predicate");
  const Chip *chip = requireChip(*this);
  if (!chip)
    return failure();
  unsigned most = chip->directLoad.bytes;
  if (!most || !llvm::is_contained({smallestAsyncCopy, most}, getBytes()))
    return emitOpError("is not a direct load of ") << chip->name;
  return success();
}

LogicalResult CopyAsyncOp::canonicalize(CopyAsyncOp op,
                                        PatternRewriter &rewriter) {
  if (op.getFill() && op.getPredicate() &&
      !matchPattern(op.getPredicate(), m_One()))
    return failure();
  return foldPredicate(op, rewriter);
}

//===----------------------------------------------------------------------===//
// Computation
//===----------------------------------------------------------------------===//

LogicalResult MathOp::verify() {
  auto getShape = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? vector.getShape() : ArrayRef<int64_t>();
  };
  for (Type type : getOperandTypes())
    if (getShape(type) != getShape(getType()))
      return emitOpError("needs operands of its result's length");
  return success();
}

LogicalResult ApproximateOp::verify() {
  if (!getFtz() && getFunction() != SpecialFunction::Exp2)
    return emitOpError("keeps subnormal numbers only for exp2");
  return success();
}

LogicalResult InlineAsmOp::verify() {
  unsigned outputs = 0;
  unsigned inputs = 0;
  for (StringRef constraint : llvm::split(getConstraints(), ',')) {
    if (constraint.empty() || constraint.starts_with("~"))
      continue;
    ++(constraint.starts_with("=") ? outputs : inputs);
  }
  if (outputs == getNumResults() && inputs == getNumOperands())
    return success();
  return emitOpError("has constraints for ")
         << outputs << " results and " << inputs << " operands, but "
         << getNumResults() << " results and " << getNumOperands()
         << " operands";
}

void InlineAsmOp::getEffects(Effects &effects) {
  if (!getPure())
    touchAllMemory(effects);
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult PrintOp::verify() {
  size_t conversions = getFormat().count('%') - 2 * getFormat().count("%%");
  if (conversions == getNumOperands())
    return success();
  return emitOpError("has a format for ")
         << conversions << " values, but is given " << getNumOperands();
}
