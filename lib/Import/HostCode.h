//===- HostCode.h - The code that launches kernels --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_HOSTCODE_H
#define KILN_LIB_IMPORT_HOSTCODE_H

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

/// Verifies `root`, once its `gpu.module`s have lost their targets. Those are
/// of dialects that Kiln lacks, and `--target` overrides them.
mlir::LogicalResult verifyWithoutTargets(mlir::ModuleOp root);

/// Leaves only `tt.func`s and `gpu.module`s in `root`. Each `gpu.launch` is
/// outlined first, and kernels keep the cluster size and the dynamic shared
/// memory that they were launched with.
mlir::LogicalResult dropHostCode(mlir::ModuleOp root);

} // namespace kiln

#endif // KILN_LIB_IMPORT_HOSTCODE_H
