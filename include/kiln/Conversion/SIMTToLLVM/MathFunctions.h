//===- MathFunctions.h - The math library's functions -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H
#define KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H

#include "mlir/IR/BuiltinTypes.h"

namespace kiln {

/// The type of the function that `simt.math` calls `name`; null if none.
mlir::FunctionType getMathFunctionType(mlir::MLIRContext *context,
                                       llvm::StringRef name);

/// An upstream op that is a library call on f32 and f64.
struct MathOpFunction {
  llvm::StringLiteral opName;
  /// The f64 function. That for f32 has an `f` appended.
  llvm::StringLiteral function;
};

llvm::ArrayRef<MathOpFunction> getMathOpFunctions();

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_MATHFUNCTIONS_H
