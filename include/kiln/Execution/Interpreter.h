//===- Interpreter.h - Runs tile kernels ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_EXECUTION_INTERPRETER_H
#define KILN_EXECUTION_INTERPRETER_H

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Launch/Launch.h"

namespace kiln {

/// Runs `kernel` on the host, on whole tiles, and changes the buffers of
/// `launch` in place. This defines what a `tt` kernel means: it takes the IR as
/// imported, and shares no lowering with the compiler.
///
/// Fails with a diagnostic at the op that accesses memory outside a buffer,
/// races, deadlocks or fails an assertion. `tt.print` writes to `prints`.
mlir::LogicalResult interpret(tt::FuncOp kernel, Launch &launch,
                              llvm::raw_ostream &prints);

} // namespace kiln

#endif // KILN_EXECUTION_INTERPRETER_H
