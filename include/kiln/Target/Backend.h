//===- Backend.h - From SIMT IR to a chip's code ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The one door to the back ends. Each function picks the back end from the
// module's `simt.chip`, and reports errors through the module's context.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_BACKEND_H
#define KILN_TARGET_BACKEND_H

#include "kiln/Target/Options.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace kiln {
struct Chip;

/// Adds what emit() needs of a context.
void registerBackendDialects(mlir::DialectRegistry &registry);

/// Registers the back ends' passes, and their pipelines.
void registerBackendPasses();

/// Adds the passes from SIMT IR to `chip`'s LLVM dialect to `pm`, which runs on
/// a gpu.module. Reductions must have been expanded, and shared memory placed.
void buildBackendPipeline(mlir::OpPassManager &pm, const Chip &chip);

/// The name in `assembly` of a register that tells threads apart. Empty if
/// there is none, or if `chip` takes no assembly.
llvm::StringRef findThreadIdInAssembly(llvm::StringRef assembly,
                                       const Chip &chip);

/// Compiles the SIMT `module`, which is left as it is, to one kind of
/// output. This runs the vendor's pipeline on a copy.
mlir::FailureOr<std::string> emit(mlir::gpu::GPUModuleOp module,
                                  OutputKind kind,
                                  const TargetOptions &options);

/// Compiles `module` to what a bundle holds for its chip, the best kind first.
mlir::FailureOr<llvm::SmallVector<TargetOutput>>
emitBinaries(mlir::gpu::GPUModuleOp module, const TargetOptions &options);

} // namespace kiln

#endif // KILN_TARGET_BACKEND_H
