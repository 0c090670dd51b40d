//===- Legalize.cpp - LLVM IR that becomes good SPIR-V --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "kiln/Target/LLVM/Structs.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

static bool isBoolean(const Value *value) {
  return value->getType()->isIntegerTy(1);
}

/// SPIR-V has no such vectors. The code generator takes care of that, except in
/// the types that it infers for pointers.
static bool hasOneElement(const Value *value) {
  auto *type = dyn_cast<FixedVectorType>(value->getType());
  return type && type->getNumElements() == 1;
}

namespace {
/// Each visit yields what replaces the instruction, or null if it stays.
class Legalizer : public InstVisitor<Legalizer, Value *> {
public:
  explicit Legalizer(Module &module) : module(module), b(module.getContext()) {}

  void run(Function &function);

  Value *visitInstruction(Instruction &) { return nullptr; }
  Value *visitBinaryOperator(BinaryOperator &op);
  Value *visitCallInst(CallInst &call);
  Value *visitFenceInst(FenceInst &fence);
  Value *visitICmpInst(ICmpInst &compare);
  Value *visitIntrinsicInst(IntrinsicInst &call);
  Value *visitLoadInst(LoadInst &load);
  Value *visitPHINode(PHINode &phi);
  Value *visitAllocaInst(AllocaInst &alloca);
  Value *visitSelectInst(SelectInst &select);
  Value *visitStoreInst(StoreInst &store);

private:
  Value *callIntrinsic(Intrinsic::ID id, ArrayRef<Value *> args);
  Value *propagateNaN(bool isMaximum, Value *lhs, Value *rhs);
  Value *reverseBits(Value *value);
  Value *widenBoolean(Value *value, bool isSigned) {
    return b.CreateIntCast(value, b.getInt8Ty(), isSigned);
  }
  Value *toAddress(Value *pointer) {
    return b.CreatePtrToInt(pointer, b.getInt64Ty());
  }

  Module &module;
  IRBuilder<> b;
};
} // namespace

void Legalizer::run(Function &function) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction *old :
       to_vector(make_pointer_range(instructions(function)))) {
    b.SetInsertPoint(old);
    Value *replacement = visit(*old);
    if (!replacement)
      continue;
    append_range(replaced, old->operand_values());
    old->replaceAllUsesWith(replacement);
    old->eraseFromParent();
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// SPIR-V's booleans are not numbers, and have only the logical operations.
Value *Legalizer::visitBinaryOperator(BinaryOperator &op) {
  Instruction::BinaryOps opcode = op.getOpcode();
  if (!isBoolean(&op) || op.isBitwiseLogicOp())
    return nullptr;
  bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Value *lhs = widenBoolean(op.getOperand(0), isSigned);
  Value *rhs = widenBoolean(op.getOperand(1), isSigned);
  return b.CreateTrunc(b.CreateBinOp(opcode, lhs, rhs), op.getType());
}

Value *Legalizer::visitICmpInst(ICmpInst &compare) {
  std::array<Value *, 2> sides = {compare.getOperand(0), compare.getOperand(1)};
  if (!sides[0]->getType()->isPointerTy() &&
      (!isBoolean(sides[0]) || compare.isEquality()))
    return nullptr;
  for (Value *&side : sides)
    side = isBoolean(side) ? widenBoolean(side, compare.isSigned())
                           : toAddress(side);
  return b.CreateICmp(compare.getPredicate(), sides[0], sides[1]);
}

/// Intrinsics become calls into OpenCL's library, which has no booleans, and
/// need not have halves.
Value *Legalizer::callIntrinsic(Intrinsic::ID id, ArrayRef<Value *> args) {
  Type *type = args.front()->getType();
  bool isHalf = type->getScalarType()->isHalfTy();
  if (!isHalf && !type->isIntegerTy(1))
    return b.CreateIntrinsic(type, id, args);
  Type *wide = isHalf ? type->getWithNewType(b.getFloatTy()) : b.getInt8Ty();
  bool isSigned = id == Intrinsic::smax || id == Intrinsic::smin;
  auto wideArgs = map_to_vector(args, [&](Value *arg) {
    return isHalf ? b.CreateFPExt(arg, wide) : widenBoolean(arg, isSigned);
  });
  Value *result = b.CreateIntrinsic(wide, id, wideArgs);
  return isHalf ? b.CreateFPTrunc(result, type) : b.CreateTrunc(result, type);
}

/// The code generator would use `fmax`, which ignores NaN and signs of zero.
Value *Legalizer::propagateNaN(bool isMaximum, Value *lhs, Value *rhs) {
  Type *type = lhs->getType();
  Type *bitsType =
      type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits()));
  Value *wins =
      isMaximum ? b.CreateFCmpOGT(lhs, rhs) : b.CreateFCmpOLT(lhs, rhs);
  Value *keep = b.CreateOr(wins, b.CreateFCmpUNO(lhs, lhs));
  Value *chosen = b.CreateSelect(keep, lhs, rhs);
  // Equal numbers differ at most in the sign bit.
  Value *lhsBits = b.CreateBitCast(lhs, bitsType);
  Value *rhsBits = b.CreateBitCast(rhs, bitsType);
  Value *tie = b.CreateBitCast(isMaximum ? b.CreateAnd(lhsBits, rhsBits)
                                         : b.CreateOr(lhsBits, rhsBits),
                               type);
  return b.CreateSelect(b.CreateFCmpOEQ(lhs, rhs), tie, chosen);
}

/// Kernels have the instruction only through an extension.
Value *Legalizer::reverseBits(Value *value) {
  unsigned width = value->getType()->getIntegerBitWidth();
  for (unsigned span = 1; span < width; span *= 2) {
    APInt mask = APInt::getSplat(width, APInt::getLowBitsSet(2 * span, span));
    Value *up = b.CreateShl(b.CreateAnd(value, mask), span);
    value = b.CreateOr(up, b.CreateAnd(b.CreateLShr(value, span), mask));
  }
  return value;
}

Value *Legalizer::visitIntrinsicInst(IntrinsicInst &call) {
  SmallVector<Value *> args(call.args());
  switch (Intrinsic::ID id = call.getIntrinsicID()) {
  case Intrinsic::maximum:
  case Intrinsic::minimum:
    return propagateNaN(id == Intrinsic::maximum, args[0], args[1]);
  case Intrinsic::bitreverse:
    return reverseBits(args[0]);
  case Intrinsic::abs:
  case Intrinsic::ctpop:
    return isBoolean(&call) ? args[0] : nullptr;
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    return isBoolean(&call) ? b.CreateNot(args[0]) : nullptr;
  case Intrinsic::copysign:
  case Intrinsic::fabs:
  case Intrinsic::fma:
  case Intrinsic::maxnum:
  case Intrinsic::minnum:
  case Intrinsic::smax:
  case Intrinsic::smin:
  case Intrinsic::umax:
  case Intrinsic::umin:
    return callIntrinsic(id, args);
  default:
    return nullptr;
  }
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value *Legalizer::visitLoadInst(LoadInst &load) {
  if (hasOneElement(&load)) {
    Value *element = b.CreateAlignedLoad(load.getType()->getScalarType(),
                                         load.getPointerOperand(),
                                         load.getAlign(), load.isVolatile());
    return b.CreateInsertElement(load.getType(), element, uint64_t{0});
  }
  if (!isBoolean(&load))
    return nullptr;
  return b.CreateTrunc(
      b.CreateLoad(b.getInt8Ty(), load.getPointerOperand(), load.isVolatile()),
      load.getType());
}

Value *Legalizer::visitStoreInst(StoreInst &store) {
  if (hasOneElement(store.getValueOperand()))
    store.setOperand(
        0, b.CreateExtractElement(store.getValueOperand(), uint64_t{0}));
  if (isBoolean(store.getValueOperand()))
    store.setOperand(0, widenBoolean(store.getValueOperand(), false));
  return nullptr;
}

/// The code generator's own barrier would name no memory, and so order none.
Value *Legalizer::visitFenceInst(FenceInst &fence) {
  // From the SPIR-V specification: Scope, and Memory Semantics.
  constexpr unsigned crossDevice = 0, device = 1, workgroup = 2;
  constexpr unsigned acquire = 0x2, release = 0x4;
  constexpr unsigned workgroupMemory = 0x100, crossWorkgroupMemory = 0x200;

  StringRef name =
      module.getContext().getSyncScopeName(fence.getSyncScopeID()).value_or("");
  unsigned scope = name.empty() ? crossDevice : device;
  if (name == "workgroup")
    scope = workgroup;
  unsigned order =
      fence.getOrdering() == AtomicOrdering::Acquire ? acquire : release;
  FunctionCallee barrier =
      module.getOrInsertFunction("_Z21__spirv_MemoryBarrierii", b.getVoidTy(),
                                 b.getInt32Ty(), b.getInt32Ty());
  return b.CreateCall(
      barrier, {b.getInt32(scope),
                b.getInt32(order | workgroupMemory | crossWorkgroupMemory)});
}

/// SPIR-V's pointers are typed. The code generator infers those types, and
/// does not reconcile different ones where they meet, so they meet as integers.
Value *Legalizer::visitPHINode(PHINode &phi) {
  if (!phi.getType()->isPointerTy())
    return nullptr;
  PHINode *address = b.CreatePHI(b.getInt64Ty(), phi.getNumIncomingValues());
  for (auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
    b.SetInsertPoint(block->getTerminator());
    // A block that is listed twice must bring one value.
    int earlier = address->getBasicBlockIndex(block);
    address->addIncoming(earlier < 0 ? toAddress(value)
                                     : address->getIncomingValue(earlier),
                         block);
  }
  b.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
  return b.CreateIntToPtr(address, phi.getType());
}

Value *Legalizer::visitSelectInst(SelectInst &select) {
  if (!select.getType()->isPointerTy())
    return nullptr;
  Value *ifTrue = toAddress(select.getTrueValue());
  Value *ifFalse = toAddress(select.getFalseValue());
  return b.CreateIntToPtr(
      b.CreateSelect(select.getCondition(), ifTrue, ifFalse), select.getType());
}

/// With a count, even a constant one, it would need variable-length arrays.
Value *Legalizer::visitAllocaInst(AllocaInst &alloca) {
  auto *count = dyn_cast<ConstantInt>(alloca.getArraySize());
  if (count && alloca.isArrayAllocation()) {
    alloca.setAllocatedType(
        ArrayType::get(alloca.getAllocatedType(), count->getZExtValue()));
    alloca.setOperand(0, b.getInt32(1));
  }
  return nullptr;
}

/// The format of `printf` must point to a character, not to an array.
Value *Legalizer::visitCallInst(CallInst &call) {
  if (call.getFunctionType()->isVarArg())
    call.setArgOperand(
        0, b.Insert(GetElementPtrInst::Create(
               b.getInt8Ty(), call.getArgOperand(0), {b.getInt32(0)})));
  return nullptr;
}

/// LLVM 22's code generator turns a truncation that is then zero-extended into
/// a mask, but forgets to convert an operand that is wider than the result.
static void maskTruncations(Function &function) {
  using namespace PatternMatch;
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &extension : make_early_inc_range(instructions(function))) {
    Value *source = nullptr;
    if (!match(&extension, m_ZExt(m_Trunc(m_Value(source)))))
      continue;
    Type *type = extension.getType();
    if (source->getType()->getScalarSizeInBits() <= type->getScalarSizeInBits())
      continue;
    auto *truncation = cast<Instruction>(extension.getOperand(0));
    IRBuilder<> b(&extension);
    extension.replaceAllUsesWith(b.CreateAnd(
        b.CreateTrunc(source, type),
        APInt::getLowBitsSet(type->getScalarSizeInBits(),
                             truncation->getType()->getScalarSizeInBits())));
    extension.eraseFromParent();
    replaced.push_back(truncation);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

/// Release 22.43 of Intel's compiler follows the phis of a load's address, and
/// can overflow its stack on a cycle of them. An offset that only some
/// iterations advance makes one, so it takes a step of zero in the others.
static void breakPhiCycle(PHINode &join) {
  using namespace PatternMatch;
  if (join.getNumIncomingValues() != 2 || !join.getType()->isIntegerTy(64))
    return;
  for (unsigned stays : {0, 1}) {
    auto *offset = dyn_cast<PHINode>(join.getIncomingValue(stays));
    Value *advanced = join.getIncomingValue(1 - stays), *step = nullptr;
    if (!offset || offset->getParent() == join.getParent() ||
        !is_contained(offset->incoming_values(), &join) ||
        !match(advanced, m_c_Add(m_Specific(offset), m_Value(step))))
      continue;
    IRBuilder<> b(&join);
    PHINode *taken = b.CreatePHI(join.getType(), 2);
    taken->addIncoming(b.getInt64(0), join.getIncomingBlock(stays));
    taken->addIncoming(step, join.getIncomingBlock(1 - stays));
    b.SetInsertPoint(join.getParent()->getFirstInsertionPt());
    join.replaceAllUsesWith(b.CreateAdd(offset, taken));
    RecursivelyDeleteTriviallyDeadInstructions(&join);
    return;
  }
}

void kiln::spirv::legalize(Module &module) {
  Legalizer legalizer(module);
  for (Function &function : module) {
    splitStructs(function);
    legalizer.run(function);
    maskTruncations(function);
    for (BasicBlock &block : function)
      for (PHINode &phi : make_early_inc_range(block.phis()))
        breakPhiCycle(phi);
  }

  SmallVector<Constant *> globals(make_pointer_range(module.globals()));
  convertUsersOfConstantsToInstructions(globals);
  for (Function &function : module) {
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      if (isa<FPMathOperator>(instruction))
        instruction.copyFastMathFlags(FastMathFlags());
      if (isa<AssumeInst, LifetimeIntrinsic>(instruction))
        instruction.eraseFromParent();
    }
  }
  for (Function &function : make_early_inc_range(module))
    if (function.isDeclaration() && function.use_empty())
      function.eraseFromParent();
}
