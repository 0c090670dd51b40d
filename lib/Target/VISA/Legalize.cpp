//===- Legalize.cpp - LLVM IR as the selector takes it --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "kiln/Target/LLVM/Structs.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

static unsigned getWidth(const Value *value) {
  return value->getType()->getScalarSizeInBits();
}

/// The width at which the chip computes on integers such as `value`.
static unsigned getNativeWidth(const Value *value) {
  return std::max(bit_ceil(getWidth(value)), 16U);
}

static bool hasBFloats(const Value *value) {
  return value->getType()->getScalarType()->isBFloatTy();
}

/// The bytes of a vector that has several elements in each; else null. The
/// optimiser takes the low bits of a `<4 x i8>` from a `<32 x i1>`.
static Type *getPackedBytes(Type *type) {
  unsigned width = type->getScalarSizeInBits();
  unsigned bits = width * getLength(type);
  if (!is_contained({1U, 2U, 4U}, width) || bits % 8 != 0)
    return nullptr;
  return FixedVectorType::get(Type::getInt8Ty(type->getContext()), bits / 8);
}

Value *visa::getHalf(IRBuilderBase &b, Value *wide, unsigned half) {
  if (auto *extension = dyn_cast<CastInst>(wide);
      isa<ZExtInst, SExtInst>(wide) &&
      getWidth(extension->getOperand(0)) == 32) {
    Value *low = extension->getOperand(0);
    if (half == 0)
      return low;
    return isa<SExtInst>(wide) ? b.CreateAShr(low, 31)
                               : Constant::getNullValue(low->getType());
  }
  return b.CreateTrunc(half == 0 ? wide : b.CreateLShr(wide, 32),
                       wide->getType()->getWithNewBitWidth(32));
}

namespace {
/// Each visit yields what replaces the instruction, or null if it stays.
class Legalizer : public InstVisitor<Legalizer, Value *> {
public:
  explicit Legalizer(Function &kernel)
      : layout(kernel.getDataLayout()),
        pending(make_pointer_range(instructions(kernel))),
        b(kernel.getContext(), ConstantFolder(),
          IRBuilderCallbackInserter(
              [this](Instruction *made) { pending.push_back(made); })) {}

  void run();

  Value *visitInstruction(Instruction &) { return nullptr; }
  Value *visitAtomicRMWInst(AtomicRMWInst &atomic);
  Value *visitBinaryOperator(BinaryOperator &op);
  Value *visitCastInst(CastInst &cast);
  Value *visitExtractElementInst(ExtractElementInst &extract);
  Value *visitExtractValueInst(ExtractValueInst &extract);
  Value *visitFCmpInst(FCmpInst &compare);
  Value *visitGetElementPtrInst(GetElementPtrInst &element);
  Value *visitICmpInst(ICmpInst &compare);
  Value *visitInsertElementInst(InsertElementInst &insert);
  Value *visitIntrinsicInst(IntrinsicInst &call) {
    return expandIntrinsic(b, call);
  }
  Value *visitLoadInst(LoadInst &load);
  Value *visitSelectInst(SelectInst &select);
  Value *visitUnaryOperator(UnaryOperator &negation);

private:
  Value *resize(Value *value, unsigned width, bool isSigned) {
    return b.CreateIntCast(value, value->getType()->getWithNewBitWidth(width),
                           isSigned);
  }
  Value *toF32(Value *value) {
    return b.CreateFPCast(value,
                          value->getType()->getWithNewType(b.getFloatTy()));
  }
  Value *toOddF32(Value *value);
  Value *unpack(Value *packed, Type *type);
  Value *getByteOffset(Value *vector, Value *index);

  const DataLayout &layout;
  SmallVector<Instruction *> pending;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> b;
};
} // namespace

void Legalizer::run() {
  while (!pending.empty()) {
    Instruction *old = pending.pop_back_val();
    b.SetInsertPoint(old);
    inheritPlace(b, *old);
    if (Value *replacement = visit(*old)) {
      if (!old->use_empty())
        old->replaceAllUsesWith(replacement);
      old->eraseFromParent();
    }
  }
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Only moves take bytes and bf16.
Value *Legalizer::visitBinaryOperator(BinaryOperator &op) {
  Instruction::BinaryOps opcode = op.getOpcode();
  Value *lhs = op.getOperand(0);
  Value *rhs = op.getOperand(1);
  unsigned width = getWidth(&op);
  if (op.getType()->isFPOrFPVectorTy())
    return hasBFloats(&op) || (width == 16 && opcode == Instruction::FDiv)
               ? b.CreateFPTrunc(b.CreateBinOp(opcode, toF32(lhs), toF32(rhs)),
                                 op.getType())
               : nullptr;

  if (auto *factor = dyn_cast<ConstantInt>(rhs);
      factor && opcode == Instruction::Mul && factor->getValue().isPowerOf2())
    return b.CreateShl(lhs, factor->getValue().logBase2());
  unsigned least = std::max(getNativeWidth(&op), op.isIntDivRem() ? 32U : 0U);
  if (width == least)
    return op.isIntDivRem() ? visa::expandDivision(b, op) : nullptr;
  if (width == 1 && op.isBitwiseLogicOp())
    return nullptr;
  bool isSigned = is_contained(
      {Instruction::SDiv, Instruction::SRem, Instruction::AShr}, opcode);
  lhs = resize(lhs, least, isSigned);
  return b.CreateTrunc(b.CreateBinOp(opcode, lhs, resize(rhs, least, isSigned)),
                       op.getType());
}

Value *Legalizer::visitUnaryOperator(UnaryOperator &negation) {
  if (!hasBFloats(&negation))
    return nullptr;
  Value *bits =
      b.CreateBitCast(negation.getOperand(0),
                      negation.getType()->getWithNewType(b.getInt16Ty()));
  return b.CreateBitCast(b.CreateXor(bits, APInt::getSignMask(16)),
                         negation.getType());
}

Value *Legalizer::visitICmpInst(ICmpInst &compare) {
  CmpInst::Predicate predicate = compare.getPredicate();
  Value *lhs = compare.getOperand(0);
  Value *rhs = compare.getOperand(1);
  if (lhs->getType()->isPtrOrPtrVectorTy()) {
    Type *type = layout.getIntPtrType(lhs->getType());
    lhs = b.CreatePtrToInt(lhs, type);
    return b.CreateICmp(predicate, lhs, b.CreatePtrToInt(rhs, type));
  }
  if (unsigned width = getNativeWidth(lhs); width != getWidth(lhs)) {
    lhs = resize(lhs, width, compare.isSigned());
    return b.CreateICmp(predicate, lhs, resize(rhs, width, compare.isSigned()));
  }
  if (getWidth(lhs) != 64)
    return nullptr;

  auto compareHalves = [&](CmpInst::Predicate how, unsigned half) {
    Value *left = getHalf(b, lhs, half);
    return b.CreateICmp(how, left, getHalf(b, rhs, half));
  };
  Value *low = compareHalves(compare.getUnsignedPredicate(), 0);
  Value *tie = compareHalves(CmpInst::ICMP_EQ, 1);
  Value *byLow = b.CreateAnd(tie, low);
  if (predicate == CmpInst::ICMP_EQ)
    return byLow;
  return b.CreateOr(compareHalves(compare.getStrictPredicate(), 1), byLow);
}

Value *Legalizer::visitFCmpInst(FCmpInst &compare) {
  Value *lhs = compare.getOperand(0);
  Value *rhs = compare.getOperand(1);
  if (hasBFloats(lhs)) {
    lhs = toF32(lhs);
    return b.CreateFCmp(compare.getPredicate(), lhs, toF32(rhs));
  }
  switch (compare.getPredicate()) {
  case CmpInst::FCMP_FALSE:
  case CmpInst::FCMP_TRUE:
    return ConstantInt::getBool(compare.getType(), compare.isTrueWhenEqual());
  case CmpInst::FCMP_ORD:
  case CmpInst::FCMP_UEQ:
    return b.CreateNot(b.CreateFCmp(compare.getInversePredicate(), lhs, rhs));
  case CmpInst::FCMP_UNO: {
    Value *isNaN = b.CreateFCmpUNE(lhs, lhs);
    return b.CreateOr(isNaN, b.CreateFCmpUNE(rhs, rhs));
  }
  case CmpInst::FCMP_ONE: {
    Value *isLess = b.CreateFCmpOLT(lhs, rhs);
    return b.CreateOr(isLess, b.CreateFCmpOGT(lhs, rhs));
  }
  default:
    return nullptr;
  }
}

Value *Legalizer::visitSelectInst(SelectInst &select) {
  Value *condition = select.getCondition();
  Value *ifTrue = select.getTrueValue();
  Value *ifFalse = select.getFalseValue();
  if (select.getType()->isIntegerTy(1)) {
    if (ifTrue == b.getTrue())
      return b.CreateOr(condition, b.CreateFreeze(ifFalse));
    Value *first = b.CreateAnd(condition, b.CreateFreeze(ifTrue));
    Value *otherwise = b.CreateNot(condition);
    return b.CreateOr(first, b.CreateAnd(otherwise, b.CreateFreeze(ifFalse)));
  }
  if (getWidth(&select) < 2 || getWidth(&select) > 8)
    return nullptr;
  ifTrue = resize(ifTrue, 16, false);
  return b.CreateTrunc(
      b.CreateSelect(condition, ifTrue, resize(ifFalse, 16, false)),
      select.getType());
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

/// An f32 whose last bit says that it is inexact, and that therefore rounds to
/// a narrower type as the f64 `value` would.
Value *Legalizer::toOddF32(Value *value) {
  Value *nearest = toF32(value);
  Value *rounded = b.CreateFPExt(nearest, value->getType());
  Value *size = b.CreateUnaryIntrinsic(Intrinsic::fabs, rounded);
  Value *grew =
      b.CreateFCmpOGT(size, b.CreateUnaryIntrinsic(Intrinsic::fabs, value));
  Type *word = value->getType()->getWithNewType(b.getInt32Ty());
  Value *bits = b.CreateBitCast(nearest, word);
  bits = b.CreateSub(bits, b.CreateZExt(grew, word));
  bits = b.CreateOr(bits, b.CreateZExt(b.CreateFCmpONE(rounded, value), word));
  return b.CreateBitCast(bits, nearest->getType());
}

/// One move converts between sizes that are not too far apart.
Value *Legalizer::visitCastInst(CastInst &cast) {
  Value *source = cast.getOperand(0);
  Type *type = cast.getType();
  unsigned from = getWidth(source);
  unsigned to = getWidth(&cast);
  bool isSigned = isa<SExtInst, SIToFPInst>(cast);
  auto finish = [&](Value *value) {
    return b.CreateCast(cast.getOpcode(), value, type);
  };
  auto via = [&](Type *element) {
    return b.CreateCast(cast.getOpcode(), source,
                        type->getWithNewType(element));
  };
  switch (cast.getOpcode()) {
  case Instruction::Trunc:
    return to == 1
               ? b.CreateIsNotNull(b.CreateAnd(resize(source, 32, false), 1))
               : nullptr;
  case Instruction::ZExt:
  case Instruction::SExt:
    if (to == 64 && from < 16)
      return finish(resize(source, 32, isSigned));
    return from == 1
               ? b.CreateSelect(source,
                                ConstantInt::getSigned(type, isSigned ? -1 : 1),
                                Constant::getNullValue(type))
               : nullptr;
  case Instruction::UIToFP:
  case Instruction::SIToFP:
    if (from != getNativeWidth(source))
      return finish(resize(source, from < 32 ? 32 : 64, isSigned));
    // An integer that an f32 must round is too large for an f16.
    return to == 16 ? b.CreateFPTrunc(via(hasBFloats(&cast) ? b.getDoubleTy()
                                                            : b.getFloatTy()),
                                      type)
                    : nullptr;
  case Instruction::FPToUI:
  case Instruction::FPToSI:
    if (from == 16)
      return finish(toF32(source));
    return to == 32 || to >= 64
               ? nullptr
               : b.CreateTrunc(via(b.getIntNTy(to < 32 ? 32 : 64)), type);
  case Instruction::FPExt:
    return to == 4 * from ? finish(toF32(source)) : nullptr;
  case Instruction::FPTrunc:
    return from == 4 * to ? finish(toOddF32(source)) : nullptr;
  case Instruction::PtrToInt: {
    Type *address = layout.getIntPtrType(source->getType());
    return type != address
               ? resize(b.CreatePtrToInt(source, address), to, false)
               : nullptr;
  }
  case Instruction::IntToPtr: {
    unsigned width = layout.getPointerTypeSizeInBits(type);
    return from != width ? finish(resize(source, width, false)) : nullptr;
  }
  case Instruction::BitCast:
    return getPackedBytes(type) ? unpack(source, type) : nullptr;
  default:
    return nullptr;
  }
}

//===----------------------------------------------------------------------===//
// Vectors and memory
//===----------------------------------------------------------------------===//

Value *Legalizer::unpack(Value *packed, Type *type) {
  Value *bytes = b.CreateBitCast(packed, getPackedBytes(type));
  Value *result = PoisonValue::get(type);
  for (unsigned index : seq(getLength(type))) {
    unsigned bit = index * type->getScalarSizeInBits();
    Value *bits = b.CreateLShr(b.CreateExtractElement(bytes, bit / 8), bit % 8);
    result = b.CreateInsertElement(
        result, b.CreateTrunc(bits, type->getScalarType()), index);
  }
  return result;
}

Value *Legalizer::visitLoadInst(LoadInst &load) {
  Type *bytes = getPackedBytes(load.getType());
  if (!bytes || !load.isSimple())
    return nullptr;
  return unpack(
      b.CreateAlignedLoad(bytes, load.getPointerOperand(), load.getAlign()),
      load.getType());
}

/// Null for a constant index. One out of range must still be harmless.
Value *Legalizer::getByteOffset(Value *vector, Value *index) {
  if (isa<ConstantInt>(index) || getWidth(vector) < 8 ||
      !isPowerOf2_32(getWidth(vector)))
    return nullptr;
  Value *bounded =
      b.CreateBinaryIntrinsic(Intrinsic::umin, resize(index, 16, false),
                              b.getInt16(getLength(vector->getType()) - 1));
  return b.CreateShl(bounded, Log2_32(getWidth(vector) / 8));
}

Value *Legalizer::visitExtractElementInst(ExtractElementInst &extract) {
  Value *vector = extract.getVectorOperand();
  Value *offset = getByteOffset(vector, extract.getIndexOperand());
  return offset ? callBuiltin(b, Builtin::ReadIndirect, extract.getType(),
                              {vector, offset})
                : nullptr;
}

Value *Legalizer::visitInsertElementInst(InsertElementInst &insert) {
  Value *vector = insert.getOperand(0);
  Value *offset = getByteOffset(vector, insert.getOperand(2));
  return offset ? callBuiltin(b, Builtin::WriteIndirect, insert.getType(),
                              {vector, offset, insert.getOperand(1)})
                : nullptr;
}

Value *Legalizer::visitGetElementPtrInst(GetElementPtrInst &element) {
  if (element.getType()->isVectorTy())
    return nullptr;
  Value *offset = emitGEPOffset(&b, layout, &element);
  Value *base =
      b.CreatePtrToInt(element.getPointerOperand(), offset->getType());
  return b.CreateIntToPtr(isa<Constant>(base) ? b.CreateAdd(offset, base)
                                              : b.CreateAdd(base, offset),
                          element.getType());
}

/// The chip's compare-and-swap yields only the old value.
Value *Legalizer::visitExtractValueInst(ExtractValueInst &extract) {
  auto *swap = dyn_cast<AtomicCmpXchgInst>(extract.getAggregateOperand());
  if (!swap || extract.getIndices()[0] == 0)
    return nullptr;
  return b.CreateICmpEQ(b.CreateExtractValue(swap, 0),
                        swap->getCompareOperand());
}

/// Shared memory adds no floats, and on 64 bits can only compare and swap.
Value *Legalizer::visitAtomicRMWInst(AtomicRMWInst &atomic) {
  if (atomic.getPointerAddressSpace() != sharedSpace ||
      (!atomic.isFloatingPointOperation() && getWidth(&atomic) < 64))
    return nullptr;
  Type *bits = b.getIntNTy(getWidth(&atomic));
  Value *pointer = atomic.getPointerOperand();
  Value *guess = b.CreateAlignedLoad(bits, pointer, atomic.getAlign());
  BasicBlock *before = atomic.getParent();
  BasicBlock *after = before->splitBasicBlock(&atomic);
  auto *loop =
      BasicBlock::Create(b.getContext(), "", after->getParent(), after);
  before->getTerminator()->setSuccessor(0, loop);

  b.SetInsertPoint(loop);
  PHINode *expected = b.CreatePHI(bits, 2);
  Value *old = b.CreateBitCast(expected, atomic.getType());
  Value *updated = buildAtomicRMWValue(atomic.getOperation(), b, old,
                                       atomic.getValOperand());
  Value *swap = b.CreateAtomicCmpXchg(
      pointer, expected, b.CreateBitCast(updated, bits), atomic.getAlign(),
      AtomicOrdering::Monotonic, AtomicOrdering::Monotonic);
  expected->addIncoming(guess, before);
  expected->addIncoming(b.CreateExtractValue(swap, 0), loop);
  b.CreateCondBr(b.CreateExtractValue(swap, 1), after, loop);
  return old;
}

void visa::legalize(Function &kernel) {
  splitStructs(kernel);
  // A 64-bit division by an unknown number is LLVM's loop.
  for (Instruction *instruction :
       to_vector(make_pointer_range(instructions(kernel)))) {
    auto *op = dyn_cast<BinaryOperator>(instruction);
    if (!op || !op->isIntDivRem() || !op->getType()->isIntegerTy(64) ||
        isa<ConstantInt>(op->getOperand(1)))
      continue;
    if (is_contained({Instruction::SDiv, Instruction::UDiv}, op->getOpcode()))
      llvm::expandDivision(op);
    else
      expandRemainder(op);
  }
  Legalizer(kernel).run();
}
