//===- ViaVISA.h - Intel's second route -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VIAVISA_H
#define KILN_LIB_TARGET_VIAVISA_H

#include "kiln/Target/Options.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kiln {

/// Compiles the SIMT `module` by Kiln's own instruction selection. `kind` is
/// VISA or Zebin.
mlir::FailureOr<TargetOutput> emitViaVISA(mlir::gpu::GPUModuleOp module,
                                          OutputKind kind,
                                          const TargetOptions &options);

} // namespace kiln

#endif // KILN_LIB_TARGET_VIAVISA_H
