//===- SetTarget.h - Binding a module to a chip -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_SETTARGET_H
#define KILN_COMPILER_SETTARGET_H

#include "kiln/Chip/Chip.h"
#include "kiln/Dialect/Tile/IR/Plan.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

/// Names `chip` as the target of `module`, and puts `request` into the plans of
/// its tile kernels. Refuses code that would then mean something else than it
/// was written to.
mlir::LogicalResult setTarget(mlir::ModuleOp module, const Chip &chip,
                              const tile::Plan &request);

/// Registers `set-target`, which does the same.
void registerSetTargetPass();

} // namespace kiln

#endif // KILN_COMPILER_SETTARGET_H
