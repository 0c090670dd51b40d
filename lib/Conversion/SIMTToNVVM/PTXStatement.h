//===- PTXStatement.h - Builds inline PTX -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTONVVM_PTXSTATEMENT_H
#define KILN_LIB_CONVERSION_SIMTTONVVM_PTXSTATEMENT_H

#include "mlir/IR/Builders.h"

#include <string>

namespace kiln::nvvm {

/// Emits inline assembly as it is given, and returns its results.
llvm::SmallVector<mlir::Value>
createInlineAsm(mlir::ImplicitLocOpBuilder &b, llvm::StringRef assembly,
                llvm::StringRef constraints, mlir::TypeRange resultTypes,
                mlir::ValueRange operands, bool hasSideEffects);

/// An i64 of two words, which LLVM cannot turn into 64-bit arithmetic.
mlir::Value packWords(mlir::ImplicitLocOpBuilder &b, mlir::Value low,
                      mlir::Value high);

/// Collects the operands of one PTX instruction that accesses memory. Each
/// method returns the text that stands for its operand.
class PTXStatement {
public:
  explicit PTXStatement(mlir::ImplicitLocOpBuilder &b) : b(b) {}

  /// Declares the result, before any operand. If the instruction does not
  /// execute, the result is `initial`.
  std::string result(mlir::Type type, mlir::Value initial = nullptr);

  /// A number or a vector, in one register or in a braced list of them.
  std::string data(mlir::Value value);
  /// The same for each of `count` equal parts of a vector.
  llvm::SmallVector<std::string> data(mlir::Value value, size_t count);
  std::string address(mlir::Value pointer);

  /// Emits `instruction`, under `predicate` unless that is null. Returns the
  /// result, if one was declared, and starts the next instruction.
  mlir::Value emit(const llvm::Twine &instruction,
                   mlir::Value predicate = nullptr);

  mlir::ImplicitLocOpBuilder &getBuilder() { return b; }

  /// The suffix with which `ld` and `st` move `type`, such as `.v4.b32`.
  static std::string getDataSuffix(mlir::Type type);

private:
  std::string addOperand(mlir::Value value, llvm::StringRef constraint);

  mlir::ImplicitLocOpBuilder &b;
  mlir::Type resultType;
  llvm::SmallVector<mlir::Type> outputs;
  llvm::SmallVector<mlir::Value> operands;
  llvm::SmallVector<std::string> constraints;
};

} // namespace kiln::nvvm

#endif // KILN_LIB_CONVERSION_SIMTTONVVM_PTXSTATEMENT_H
