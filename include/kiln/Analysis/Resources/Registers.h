//===- Registers.h - What a thread's registers hold -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_RESOURCES_REGISTERS_H
#define KILN_ANALYSIS_RESOURCES_REGISTERS_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {

/// What a thread needs beside its tiles, for addresses and counters.
inline constexpr unsigned scalarRegisters = 32;

/// The registers that a thread must start with to issue `instruction`.
inline unsigned getLeastRegisters(const MatrixInstruction &instruction) {
  return scalarRegisters + (1U << instruction.accumulator.registers.size());
}

/// The blocks of `kernel` that have to fit on a compute unit together, by its
/// launch bounds or because they wait for each other.
unsigned getRequiredBlocks(tt::FuncOp kernel);

/// The registers that a thread has if `warps` in all share a compute unit.
unsigned getRegisterLimit(const Chip &chip, unsigned warps);

/// The same for a consumer of `kernel`, by its plan.
unsigned getRegisterLimit(tt::FuncOp kernel);

/// The most that the estimate for `kernel` may grow to, with no further spill
/// and no fewer blocks on a compute unit.
unsigned getRegisterAllowance(tt::FuncOp kernel);

/// The registers that a thread needs to run `scope` without spilling, if the
/// kernel has so many `warps`. Tiles that have no layout yet are taken to be
/// spread evenly.
unsigned estimateRegisters(mlir::Operation *scope, unsigned warps);

} // namespace kiln

#endif // KILN_ANALYSIS_RESOURCES_REGISTERS_H
