//===- Selector.h - From LLVM IR to the visa dialect ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_SELECTOR_H
#define KILN_LIB_TARGET_VISA_SELECTOR_H

#include "Builtins.h"
#include "Emitter.h"
#include "llvm/IR/IntrinsicInst.h"

namespace kiln::visa {

struct SelectorOptions {
  llvm::StringRef chip;
  /// `laneCount` if the function is one lane's program; 1 if a whole thread's.
  unsigned lanes;
  /// For the errors of instructions that have no place of their own.
  mlir::Location loc;
};

/// Selects instructions for one function, as `legalize` leaves it.
///
/// A value that all lanes share is kept once. A user may look through the
/// instruction that defines its operand, which then becomes dead code.
class Selector {
public:
  Selector(llvm::Function &function, const SelectorOptions &options);

  /// Null after an error.
  mlir::OwningOpRef<KernelOp> run();

private:
  // Selector.cpp
  void refuse(const llvm::Twine &what);
  /// The bits that an integer of an odd width lacks can be anything.
  ElementType getType(llvm::Type *type, bool isSigned = true);
  bool fillsElements(llvm::Type *type);
  Cells getCells(llvm::Value *value);
  /// A boolean is a word here, of zero or one.
  Operand get(llvm::Value *value, bool isSigned = true);
  Operand addInput(ElementType type, unsigned count, bool isVarying,
                   InputKind kind, unsigned index,
                   std::optional<unsigned> offset = {});
  void declareInterface();
  void declareGlobal(llvm::GlobalVariable &global);
  Cells readEnvironment(Builtin builtin, unsigned axis);
  void selectBlock(llvm::BasicBlock &block);
  void selectTerminator(llvm::Instruction &terminator);
  Cells select(llvm::Instruction &instruction);
  Cells selectCall(llvm::CallInst &call);

  // SelectArithmetic.cpp
  /// Like get(), but with what modifiers and narrower types can say.
  Operand getSource(llvm::Value *value, bool isSigned = true);
  Condition getComparison(llvm::CmpInst &compare);
  Condition getCondition(llvm::Value *value);
  Operand computeInHalves(const Computation &computation,
                          llvm::ArrayRef<Operand> sources);
  Cells selectFloatSum(llvm::Instruction &sum);
  Cells selectSum(llvm::Instruction &sum);
  Cells selectWideProduct(llvm::Instruction &product);
  Cells selectBooleanLogic(llvm::Instruction &logic, Opcode opcode);
  Cells selectLogic(llvm::Instruction &logic, Opcode opcode);
  Cells selectOperator(llvm::Instruction &instruction);
  Cells selectCast(llvm::CastInst &cast);
  Cells selectCompare(llvm::CmpInst &compare);
  Cells selectChoice(llvm::SelectInst &choice);
  Cells selectOpcode(Opcode opcode, bool isSigned, llvm::Type *type,
                     llvm::ArrayRef<llvm::Value *> args);
  Cells selectIntrinsic(llvm::IntrinsicInst &call);

  // SelectMemory.cpp
  struct Address;
  struct Transfer;
  Address getAddress(llvm::Value *pointer, bool isVarying);
  void transfer(const Transfer &transfer, Cells &loaded);
  Cells selectAccess(llvm::Instruction &access);
  Cells selectBlockLoad(llvm::CallInst &call);
  Cells selectAtomic(llvm::Instruction &atomic);
  void selectFence(llvm::FenceInst &fence);
  void selectBarrier();

  // SelectVectors.cpp
  Cells selectRearrangement(llvm::Instruction &instruction);
  Cells selectIndirect(llvm::CallInst &call);
  Cells permute(const Operand &value, llvm::ArrayRef<unsigned> sources);
  Cells selectShuffle(llvm::CallInst &call);
  Cells reduce(Operand value, Opcode opcode, bool neighboursFirst);
  Cells selectReduce(llvm::CallInst &call);
  Cells selectFirstLane(llvm::CallInst &call);
  Cells selectDpas(llvm::CallInst &call);

  llvm::Function &function;
  const llvm::DataLayout &layout;
  SelectorOptions options;
  mlir::ImplicitLocOpBuilder b;
  Emitter emitter;
  mlir::OwningOpRef<KernelOp> kernel;
  /// Where declarations and inputs go.
  mlir::Block *prologue = nullptr;
  /// The one block that ends the thread.
  mlir::Block *exit = nullptr;
  llvm::DenseMap<llvm::BasicBlock *, mlir::Block *> blocks;
  llvm::DenseMap<llvm::Value *, Cells> values;
  /// Where a phi's value is put before the branch to its block.
  llvm::DenseMap<llvm::PHINode *, Operand> arrivals;
  llvm::DenseMap<llvm::Value *, Operand> globals;
  llvm::DenseMap<std::pair<Builtin, unsigned>, Cells> environment;
  /// The instructions that compute one of their operands themselves.
  llvm::DenseSet<llvm::Instruction *> absorbers;
  unsigned nextInputOffset;
  bool hasFailed = false;
};

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_SELECTOR_H
