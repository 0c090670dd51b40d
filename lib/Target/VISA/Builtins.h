//===- Builtins.h - What LLVM IR cannot say about Xe ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both kinds of input are brought to LLVM's own instructions and these calls
// before instructions are selected.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_BUILTINS_H
#define KILN_LIB_TARGET_VISA_BUILTINS_H

#include "kiln/Dialect/VISA/IR/VISA.h"
#include "llvm/IR/IRBuilder.h"

namespace kiln::visa {

/// The arguments in brackets are constants.
enum class Builtin : uint8_t {
  /// ([axis]) to an i32.
  LocalId,
  GroupId,
  LocalSize,
  GroupCount,
  LaneId,
  /// The address of the kernel's constant data.
  Constants,

  /// ([Opcode], [is signed], operands...): that very instruction.
  Instruction,
  /// (vector, byte offset): adjacent elements, which stay in one register.
  ReadIndirect,
  /// (vector, byte offset, elements).
  WriteIndirect,

  /// (address, condition, [alignment], what the other lanes get).
  Load,
  /// (address, condition, [alignment], value).
  Store,

  // All lanes execute those from here on together.
  /// (value, the lane to take it from).
  Shuffle,
  /// (value, [Opcode], [is signed], [neighbours combine first]).
  Reduce,
  /// (the lane's number): the lowest of any active lane.
  FirstLane,
  /// (accumulator, b, a, b's scales, a's scales, [b's Precision],
  /// [a's Precision], [rows]). A scale of `unitScale` stands for any number.
  Dpas,
  /// (address, width, height, pitch, <x, y>, [bytes], [rows], [columns],
  /// [count], [is packed], [is transposed]), as `visa.load_block` takes them.
  /// Without a result, a prefetch.
  LoadBlock,
  Barrier,
};

/// One, as an E8M0 number.
inline constexpr uint8_t unitScale = 127;

inline constexpr unsigned globalSpace = 1;
inline constexpr unsigned sharedSpace = 3;

llvm::CallInst *callBuiltin(llvm::IRBuilderBase &b, Builtin builtin,
                            llvm::Type *type,
                            llvm::ArrayRef<llvm::Value *> args = {});

/// A `Builtin::Instruction`, of its first operand's type.
llvm::Value *callInstruction(llvm::IRBuilderBase &b, Opcode opcode,
                             llvm::ArrayRef<llvm::Value *> operands,
                             bool isSigned = false);

llvm::Value *callReduce(llvm::IRBuilderBase &b, llvm::Value *value,
                        Opcode opcode, bool isSigned, bool neighboursFirst);

/// What `value` calls, if it is a call of a builtin.
std::optional<Builtin> getBuiltin(const llvm::Value *value);

template <typename T = unsigned>
T getConstantArgument(const llvm::CallInst &call, unsigned index) {
  return static_cast<T>(
      llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue());
}

/// The elements of a vector; anything else has one.
unsigned getLength(llvm::Type *type);

/// Gives `instruction` a line and a column of the input file.
void setPlace(llvm::Instruction &instruction, unsigned line, unsigned column);
/// Gives what `b` makes from now on the place of `model`.
void inheritPlace(llvm::IRBuilderBase &b, llvm::Instruction &model);
/// The place of `instruction` in the file of `fallback`; `fallback` if it has
/// none.
mlir::Location getPlace(const llvm::Instruction &instruction,
                        mlir::Location fallback);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_BUILTINS_H
