//===- VISA.h - Kiln's own code generator for Xe ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_VISA_VISA_H
#define KILN_TARGET_VISA_VISA_H

#include "kiln/Chip/Chip.h"
#include "kiln/Target/Options.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace kiln::visa {

/// Selects instructions for the kernels that `convert-simt-to-spirv` has made.
/// Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> selectKernels(mlir::Operation *source,
                                                const Chip &chip,
                                                const TargetOptions &options);

/// The same for the kernels of GenX LLVM IR, as text or bitcode.
mlir::OwningOpRef<mlir::ModuleOp>
selectGenXKernels(llvm::MemoryBufferRef file, const Chip &chip,
                  const TargetOptions &options, mlir::MLIRContext *context);

/// The arguments of the kernels that selectGenXKernels() has made, and plans
/// that run each in blocks of one thread.
std::vector<Kernel> describeGenXKernels(mlir::ModuleOp module);

/// Has ocloc finalise the kernels that selectKernels() has made. If they spill,
/// and all may have the large register file, they get it.
llvm::Expected<TargetOutput> assemble(mlir::ModuleOp module, const Chip &chip,
                                      const TargetOptions &options,
                                      bool mayUseLargeGRF = false);

} // namespace kiln::visa

#endif // KILN_TARGET_VISA_VISA_H
