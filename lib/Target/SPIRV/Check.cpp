//===- Check.cpp - What the SPIR-V code generator takes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool isTranslatable(Type *type) {
  // The stack, and global, constant and shared memory.
  constexpr unsigned lastAddressSpace = 3;
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return is_contained({1U, 2U, 3U, 4U, 8U, 16U}, vector->getNumElements()) &&
           !vector->getElementType()->isPointerTy() &&
           isTranslatable(vector->getElementType());
  if (type->isAggregateType())
    return all_of(type->subtypes(), isTranslatable);
  if (type->isIntegerTy())
    return is_contained({1U, 8U, 16U, 32U, 64U}, type->getIntegerBitWidth());
  if (type->isPointerTy())
    return type->getPointerAddressSpace() <= lastAddressSpace;
  return type->isHalfTy() || type->isFloatTy() || type->isDoubleTy() ||
         type->isVoidTy() || type->isLabelTy();
}

static bool hasCounterpart(Intrinsic::ID id) {
  static constexpr StringLiteral names =
      "abs ceil copysign ctlz ctpop cttz fabs floor fma fptosi.sat fptoui.sat "
      "is.fpclass maxnum minnum round roundeven smax smin sqrt trunc "
      "uadd.with.overflow umax umin";
  return is_contained(split(names, ' '),
                      Intrinsic::getBaseName(id).drop_front(strlen("llvm.")));
}

static bool hasBooleans(const Value *value) {
  return value->getType()->isIntOrIntVectorTy(1);
}

/// Names the part of `instruction` that cannot be translated; empty if none.
static std::string findObstacle(const Instruction &instruction) {
  SmallVector<Type *> types{instruction.getType()};
  for (const Value *operand : instruction.operand_values())
    types.push_back(operand->getType());
  if (const auto *element = dyn_cast<GetElementPtrInst>(&instruction))
    types.push_back(element->getSourceElementType());
  if (const auto *alloca = dyn_cast<AllocaInst>(&instruction)) {
    if (!alloca->isStaticAlloca())
      return "stack allocation outside a kernel's first block, or of variable "
             "size";
    types.push_back(alloca->getAllocatedType());
  }
  for (Type *type : types) {
    if (isTranslatable(type))
      continue;
    std::string name = "type ";
    raw_string_ostream(name) << *type;
    return name;
  }

  if (const auto *call = dyn_cast<CallInst>(&instruction)) {
    const Function *callee = call->getCalledFunction();
    if (!callee || !callee->isDeclaration())
      return "recursive or indirect calls";
    if (callee->isIntrinsic() && !hasCounterpart(callee->getIntrinsicID()))
      return ("counterpart of " + callee->getName()).str();
  }
  if (isa<LoadInst, StoreInst, BitCastInst>(instruction) &&
      (hasBooleans(&instruction) || hasBooleans(instruction.getOperand(0))))
    return "packed form for vectors of i1";
  if (isa<AddrSpaceCastInst>(instruction))
    return "casts between these address spaces";
  return "";
}

Error kiln::spirv::checkTranslatable(const Module &module) {
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (std::string obstacle = findObstacle(instruction); !obstacle.empty())
        return createStringError("cannot compile '" + function.getName() +
                                 "': SPIR-V has no " + obstacle);
  return Error::success();
}
