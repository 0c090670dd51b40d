//===- SetTarget.h - Binding a module to a chip -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_SETTARGET_H
#define KILN_COMPILER_SETTARGET_H

#include "kiln/Chip/Chip.h"

#include "mlir/IR/BuiltinOps.h"

#include <optional>

namespace kiln {

/// Names `chip` as the target of `module`, and fixes the subgroups of its tile
/// kernels if `numWarps` is given. Refuses code that would then mean something
/// else than it was written to.
mlir::LogicalResult setTarget(mlir::ModuleOp module, const Chip &chip,
                              std::optional<unsigned> numWarps);

/// Registers `set-target`, which does the same.
void registerSetTargetPass();

} // namespace kiln

#endif // KILN_COMPILER_SETTARGET_H
