//===- Reproducer.h - What an internal error leaves behind ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_SUPPORT_REPRODUCER_H
#define KILN_SUPPORT_REPRODUCER_H

#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace mlir {
class PassManager;
} // namespace mlir

namespace kiln {

/// Installs a signal handler, which is why only programs call it, and the
/// libraries never do.
void enableReproducers();

/// Writes a file that runs `pm` on `input`, and says how to replay it.
void writeReproducer(mlir::PassManager &pm, mlir::ModuleOp input);

/// With reproducers enabled, a crash while this lives calls `onCrash`, unless
/// the crashing thread has a later watch.
class CrashWatch {
public:
  explicit CrashWatch(std::function<void()> onCrash);
  CrashWatch(const CrashWatch &) = delete;
  CrashWatch &operator=(const CrashWatch &) = delete;
  ~CrashWatch();
};

/// Runs `pm` on `module`, and verifies the result. With reproducers enabled, a
/// pass that crashes or makes invalid IR leaves a file that `kiln-opt
/// --run-reproducer` replays. MLIR's own reproducers would also take each error
/// in the input for a bug.
mlir::LogicalResult runPasses(mlir::PassManager &pm, mlir::ModuleOp module,
                              bool verifyEach = false);

/// The same on what `makeInput` yields, which it calls again for a reproducer
/// in place of keeping a copy. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp>
runPasses(mlir::PassManager &pm,
          llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>()> makeInput);

} // namespace kiln

#endif // KILN_SUPPORT_REPRODUCER_H
