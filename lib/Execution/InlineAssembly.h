//===- InlineAssembly.h - A subset of PTX, on the host ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_INLINEASSEMBLY_H
#define KILN_LIB_EXECUTION_INLINEASSEMBLY_H

#include "Elements.h"

#include <vector>

namespace kiln::exec {

/// Computes an instruction's result from its sources. Bits above the width of
/// the instruction's type mean nothing in either.
using InstructionFunction = std::function<Word(llvm::ArrayRef<Word>)>;

/// What the instruction `mnemonic`, such as `add.rn.f32`, computes from
/// `sourceCount` sources. Null if any part of it is not known.
InstructionFunction getInstructionFunction(mlir::MLIRContext *context,
                                           llvm::StringRef mnemonic,
                                           size_t sourceCount);

/// Straight-line PTX that computes on registers, as kernels use it for bit
/// tricks, packed arithmetic and conversions. It has no branches and accesses
/// no memory.
class InlineAssembly {
public:
  /// Parses `text`, in which the outputs are numbered before the inputs. Emits
  /// an error at `op` that quotes the first statement outside the subset. The
  /// last inputs, after `inputCount` operands, are the `specialRegisters`.
  static mlir::FailureOr<InlineAssembly>
  parse(mlir::Operation *op, llvm::StringRef text, llvm::StringRef constraints,
        unsigned outputCount, unsigned inputCount,
        llvm::ArrayRef<llvm::StringRef> specialRegisters = {});

  /// Runs one instance.
  void run(llvm::MutableArrayRef<Word> outputs,
           llvm::ArrayRef<Word> inputs) const;

private:
  class Parser;

  /// A register, or a list of them that share `width` bits, the lowest first.
  struct Operand {
    llvm::SmallVector<unsigned, 1> registers;
    unsigned width = 64;
  };

  struct Instruction {
    std::optional<unsigned> guard;
    bool isGuardNegated = false;
    Operand destination;
    llvm::SmallVector<Operand, 4> sources;
    InstructionFunction function;
  };

  /// The outputs, the inputs, then local registers and immediates.
  llvm::SmallVector<Word> initialRegisters;
  /// The register that each input is put in.
  llvm::SmallVector<unsigned> inputRegisters;
  std::vector<Instruction> instructions;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_INLINEASSEMBLY_H
