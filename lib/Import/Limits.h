//===- Limits.h - How large an input may be ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each limit is far beyond any kernel, and short of what exhausts the stack or
// the memory. docs/limits.md lists them.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_LIMITS_H
#define KILN_LIB_IMPORT_LIMITS_H

#include "SourceEditor.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

mlir::LogicalResult checkFileSize(size_t bytes, mlir::Location loc);

/// MLIR recurses once for each bracket, alias and affine operator.
mlir::LogicalResult checkNesting(const SourceEditor &editor);

mlir::LogicalResult checkTileSize(llvm::ArrayRef<int64_t> shape,
                                  mlir::Location loc);
/// Checks the tensor and vector types in the text, before the parser can run
/// out of memory, or a verifier refuse a huge one for a more obscure reason.
mlir::LogicalResult checkShapes(const SourceEditor &editor);

/// For `%name#7`, the parser makes room for eight results, whatever defines it.
mlir::LogicalResult checkResultNumbers(const SourceEditor &editor);

/// Checks the global, shared and private arrays of a valid module's kernels.
mlir::LogicalResult checkArraySizes(mlir::ModuleOp module);

/// Checks each function of a valid module, as it will be with its calls
/// inlined.
mlir::LogicalResult checkFunctionSizes(mlir::ModuleOp module);

} // namespace kiln

#endif // KILN_LIB_IMPORT_LIMITS_H
