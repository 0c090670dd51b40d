//===- Globals.cpp - Where global variables live --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

bool visa::isRegisterVariable(const GlobalVariable &global) {
  Type *element = global.getValueType()->getScalarType();
  return global.getAddressSpace() == 0 &&
         (element->isIntegerTy() || element->isFloatingPointTy());
}

/// Empty if `global` holds anything but numbers.
static std::string getBytes(GlobalVariable &global) {
  const DataLayout &layout = global.getDataLayout();
  std::string bytes;
  for (uint64_t offset :
       seq(layout.getTypeAllocSize(global.getValueType()).getFixedValue())) {
    Constant *byte = ConstantFoldLoadFromConst(
        global.getInitializer(), Type::getInt8Ty(global.getContext()),
        APInt(64, offset), layout);
    if (!isa_and_present<ConstantInt, UndefValue>(byte))
      return "";
    auto *known = dyn_cast<ConstantInt>(byte);
    bytes += static_cast<char>(known ? known->getZExtValue() : 0);
  }
  return bytes;
}

void visa::placeGlobals(Function &kernel) {
  const DataLayout &layout = kernel.getDataLayout();
  IRBuilder<> b(&kernel.getEntryBlock().front());
  uint64_t sharedBytes = 0;
  std::string constants;
  for (GlobalVariable &global : kernel.getParent()->globals()) {
    auto isInKernel = [&](Use &use) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      return user && user->getFunction() == &kernel;
    };
    convertUsersOfConstantsToInstructions(&global, &kernel);
    if (isRegisterVariable(global) || none_of(global.uses(), isInKernel))
      continue;
    b.SetInsertPoint(kernel.getEntryBlock().begin());
    Align alignment = layout.getPreferredAlign(&global);
    Value *address = nullptr;
    if (global.getAddressSpace() == sharedSpace) {
      sharedBytes = alignTo(sharedBytes, alignment);
      address = b.getInt32(sharedBytes);
      sharedBytes += layout.getTypeAllocSize(global.getValueType());
    } else if (global.isConstant() && global.hasInitializer()) {
      std::string bytes = ::getBytes(global);
      if (bytes.empty())
        continue;
      constants.resize(alignTo(constants.size(), alignment));
      address = b.CreateAdd(callBuiltin(b, Builtin::Constants, b.getInt64Ty()),
                            b.getInt64(constants.size()));
      constants += bytes;
    } else {
      continue;
    }
    global.replaceUsesWithIf(b.CreateIntToPtr(address, global.getType()),
                             isInKernel);
  }
  kernel.addFnAttr(sharedBytesName, utostr(sharedBytes));
  if (!constants.empty())
    kernel.addFnAttr(constantsName, constants);
}
