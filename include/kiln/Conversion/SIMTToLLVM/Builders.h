//===- Builders.h - Small pieces of LLVM-dialect code -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_BUILDERS_H
#define KILN_CONVERSION_SIMTTOLLVM_BUILDERS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace kiln {

mlir::Value createLLVMInt(mlir::ImplicitLocOpBuilder &b, unsigned width,
                          int64_t value);
mlir::Value createF32(mlir::ImplicitLocOpBuilder &b, float value);

/// Reinterprets a number, vector or pointer as an integer of `width` bits,
/// which is at least its own size.
mlir::Value castToBits(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                       unsigned width);

/// The inverse of castToBits().
mlir::Value castFromBits(mlir::ImplicitLocOpBuilder &b, mlir::Value bits,
                         mlir::Type type);

/// Calls `llvm.<name>`. Without a result type, the value is null.
mlir::Value callIntrinsic(mlir::ImplicitLocOpBuilder &b,
                          const llvm::Twine &name, mlir::Type resultType,
                          mlir::ValueRange args = {});

/// Calls an intrinsic that reads an i32, which lies in `range`.
mlir::Value readRegister(mlir::ImplicitLocOpBuilder &b, const llvm::Twine &name,
                         mlir::LLVM::ConstantRangeAttr range);

/// Finds the module's symbol `name`, or has `define` build it at the top.
template <typename OpTy>
OpTy getOrDefineSymbol(mlir::OpBuilder &b, llvm::StringRef name,
                       llvm::function_ref<OpTy()> define) {
  mlir::Operation *module =
      mlir::SymbolTable::getNearestSymbolTable(b.getBlock()->getParentOp());
  if (auto known = llvm::dyn_cast_or_null<OpTy>(
          mlir::SymbolTable::lookupSymbolIn(module, name)))
    return known;
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&module->getRegion(0).front());
  return define();
}

/// Calls an external function, declaring it if this is the first call.
mlir::Value callExternal(mlir::ImplicitLocOpBuilder &b, llvm::StringRef name,
                         mlir::Type resultType, mlir::ValueRange args);

/// The address of a constant, null-terminated copy of `text`.
mlir::Value createConstantString(mlir::ImplicitLocOpBuilder &b,
                                 llvm::StringRef text, unsigned addressSpace);

/// The generic address of such a string in global memory.
mlir::Value createGlobalString(mlir::ImplicitLocOpBuilder &b,
                               llvm::StringRef text);

/// A format for `printf` that prints `text` as it is.
std::string escapeFormat(llvm::StringRef text);

/// The format of a failed assertion's report. `who` follows the place, and is
/// itself a format.
std::string getAssertionFormat(mlir::Location loc, llvm::StringRef message,
                               llvm::StringRef who = "");

/// Branches around what `body` builds unless `condition` is true or null.
/// Yields the body's value or `otherwise`, which is null if the body has none.
/// `b` must have been made from `rewriter`, and ends up after the branch.
mlir::Value createIf(mlir::RewriterBase &rewriter,
                     mlir::ImplicitLocOpBuilder &b, mlir::Value condition,
                     mlir::Value otherwise,
                     llvm::function_ref<mlir::Value()> body);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_BUILDERS_H
