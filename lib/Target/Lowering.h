//===- Lowering.h - The passes that all back ends share ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_LOWERING_H
#define KILN_LIB_TARGET_LOWERING_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace kiln {

/// Adds the passes from SIMT IR to the LLVM dialect, of which only `conversion`
/// is a vendor's.
void addLowering(mlir::OpPassManager &pm,
                 std::unique_ptr<mlir::Pass> conversion);

/// A copy in a builtin module, where upstream's verifiers look for a data
/// layout.
mlir::OwningOpRef<mlir::ModuleOp> copyModule(mlir::gpu::GPUModuleOp module);

/// Runs those passes on such a copy. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> lower(mlir::gpu::GPUModuleOp module,
                                        std::unique_ptr<mlir::Pass> conversion);

} // namespace kiln

#endif // KILN_LIB_TARGET_LOWERING_H
