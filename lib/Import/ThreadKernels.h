//===- ThreadKernels.h - Files in the gpu dialect ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_THREADKERNELS_H
#define KILN_LIB_IMPORT_THREADKERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

/// Reduces `gpu.module`s to kernels that stand alone: inlines their functions,
/// folds the sizes of memrefs, drops other compilers' attributes, and renames
/// the symbols that several modules define.
mlir::LogicalResult normalizeThreadKernels(mlir::ModuleOp module);

} // namespace kiln

#endif // KILN_LIB_IMPORT_THREADKERNELS_H
