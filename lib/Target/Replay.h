//===- Replay.h - Reproducers for crashes in code generation ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_REPLAY_H
#define KILN_LIB_TARGET_REPLAY_H

#include "kiln/Support/Reproducer.h"
#include "kiln/Target/Options.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kiln {

/// Watches emit() of `kind`, or without a kind emitBinaries(). These are no
/// passes, so the reproducer names one that calls them again.
CrashWatch watchEmission(mlir::gpu::GPUModuleOp module,
                         std::optional<OutputKind> kind,
                         const TargetOptions &options);

/// Registers that pass, `replay-emission`.
void registerReplayEmissionPass();

} // namespace kiln

#endif // KILN_LIB_TARGET_REPLAY_H
