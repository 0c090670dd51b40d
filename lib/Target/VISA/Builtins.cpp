//===- Builtins.cpp - What LLVM IR cannot say about Xe --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builtins.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace kiln;
using visa::Builtin;

static constexpr StringLiteral prefix = "kiln.builtin.";

static MemoryEffects getEffects(Builtin builtin) {
  switch (builtin) {
  case Builtin::Load:
    return MemoryEffects::argMemOnly(ModRefInfo::Ref);
  case Builtin::Store:
    return MemoryEffects::argMemOnly(ModRefInfo::Mod);
  case Builtin::LoadBlock:
  case Builtin::Barrier:
    return MemoryEffects::unknown();
  default:
    return MemoryEffects::none();
  }
}

CallInst *visa::callBuiltin(IRBuilderBase &b, Builtin builtin, Type *type,
                            ArrayRef<Value *> args) {
  auto *signature = FunctionType::get(
      type, map_to_vector(args, std::mem_fn(&Value::getType)), false);
  std::string name;
  raw_string_ostream(name) << prefix << unsigned{to_underlying(builtin)} << '.'
                           << *signature;
  Module *module = b.GetInsertBlock()->getModule();
  Function *function = module->getFunction(name);
  if (!function) {
    function =
        Function::Create(signature, Function::ExternalLinkage, name, module);
    function->setMemoryEffects(getEffects(builtin));
    function->setDoesNotThrow();
    function->setWillReturn();
    if (builtin >= Builtin::Shuffle)
      function->setConvergent();
    if (builtin <= Builtin::Instruction)
      function->setSpeculatable();
  }
  return b.CreateCall(function, args);
}

Value *visa::callInstruction(IRBuilderBase &b, Opcode opcode,
                             ArrayRef<Value *> operands, bool isSigned) {
  SmallVector<Value *> args = {b.getInt32(to_underlying(opcode)),
                               b.getInt1(isSigned)};
  append_range(args, operands);
  return callBuiltin(b, Builtin::Instruction, operands[0]->getType(), args);
}

Value *visa::callReduce(IRBuilderBase &b, Value *value, Opcode opcode,
                        bool isSigned, bool neighboursFirst) {
  return callBuiltin(b, Builtin::Reduce, value->getType(),
                     {value, b.getInt32(to_underlying(opcode)),
                      b.getInt1(isSigned), b.getInt1(neighboursFirst)});
}

std::optional<Builtin> visa::getBuiltin(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  unsigned number = 0;
  if (!name.consume_front(prefix) || name.consumeInteger(10, number))
    return std::nullopt;
  return static_cast<Builtin>(number);
}

unsigned visa::getLength(Type *type) {
  auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

// A debug location would need a whole compilation unit to belong to.
static constexpr StringLiteral placeKind = "kiln.place";

void visa::setPlace(Instruction &instruction, unsigned line, unsigned column) {
  IRBuilder<> b(instruction.getContext());
  Metadata *parts[] = {ConstantAsMetadata::get(b.getInt32(line)),
                       ConstantAsMetadata::get(b.getInt32(column))};
  instruction.setMetadata(placeKind, MDNode::get(b.getContext(), parts));
}

void visa::inheritPlace(IRBuilderBase &b, Instruction &model) {
  b.CollectMetadataToCopy(&model, b.getContext().getMDKindID(placeKind));
}

mlir::Location visa::getPlace(const Instruction &instruction,
                              mlir::Location fallback) {
  MDNode *place = instruction.getMetadata(placeKind);
  auto file = dyn_cast<mlir::FileLineColLoc>(fallback);
  if (!place || !file)
    return fallback;
  auto getPart = [&](unsigned index) {
    return mdconst::extract<ConstantInt>(place->getOperand(index))
        ->getZExtValue();
  };
  return mlir::FileLineColLoc::get(file.getFilename(), getPart(0), getPart(1));
}
