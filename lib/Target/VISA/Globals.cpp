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
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

static constexpr uint64_t maxConstantMiB = 16;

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

Error visa::placeGlobals(Function &kernel, const Chip &chip) {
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
    if (isRegisterVariable(global) || !global.getValueType()->isSized() ||
        none_of(global.uses(), isInKernel))
      continue;
    b.SetInsertPoint(kernel.getEntryBlock().begin());
    Align alignment = layout.getPreferredAlign(&global);
    uint64_t size =
        layout.getTypeAllocSize(global.getValueType()).getKnownMinValue();
    Value *address = nullptr;
    if (global.getAddressSpace() == sharedSpace) {
      sharedBytes = alignTo(sharedBytes, alignment);
      address = b.getInt32(sharedBytes);
      sharedBytes = SaturatingAdd(sharedBytes, size);
      if (sharedBytes > chip.maxSharedBytesPerBlock)
        return createStringError(formatv(
            "with '{0}', the kernel needs {1} bytes of shared memory, and {2} "
            "has {3}; use smaller arrays",
            global.getName(), sharedBytes, chip.name,
            chip.maxSharedBytesPerBlock));
    } else if (global.isConstant() && global.hasInitializer()) {
      uint64_t start = alignTo(constants.size(), alignment);
      if (SaturatingAdd(start, size) > maxConstantMiB << 20)
        return createStringError(
            formatv("with '{0}', the kernel's constants pass the limit of {1} "
                    "MiB; pass a buffer in its place",
                    global.getName(), maxConstantMiB));
      std::string bytes = ::getBytes(global);
      if (bytes.empty())
        continue;
      constants.resize(start);
      address = b.CreateAdd(callBuiltin(b, Builtin::Constants, b.getInt64Ty()),
                            b.getInt64(start));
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
  return Error::success();
}
