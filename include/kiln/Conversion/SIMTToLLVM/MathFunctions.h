//===- MathFunctions.h - The math library's functions -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H
#define KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H

#include "mlir/IR/Builders.h"

namespace kiln {

/// The type of the function that `simt.math` calls `name`; null if none.
mlir::FunctionType getMathFunctionType(mlir::MLIRContext *context,
                                       llvm::StringRef name);

/// The name of the f64 function, if `name` is either of a pair such as `tanh`
/// and `tanhf`; otherwise empty.
llvm::StringRef getMathPairName(llvm::StringRef name);

/// Whether a few of LLVM's own operations compute the function `name`.
bool canComposeMathFunction(llvm::StringRef name);

/// Builds those operations. The types must be the function's.
mlir::Value composeMathFunction(mlir::ImplicitLocOpBuilder &b,
                                llvm::StringRef name, mlir::ValueRange args,
                                mlir::Type type);

/// An upstream op that is a library call on f32 and f64.
struct MathOpFunction {
  llvm::StringLiteral opName;
  /// The f64 function. That for f32 has an `f` appended.
  llvm::StringLiteral function;
};

llvm::ArrayRef<MathOpFunction> getMathOpFunctions();

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H
