//===- Induction.h - Values that a loop steps evenly ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_INDUCTION_H
#define KILN_ANALYSIS_ADDRESS_INDUCTION_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln {

class AddressAnalysis;

struct Increment {
  mlir::Value amount;
  bool isSubtracted;
};

/// What an iteration of `loop` adds to the integers or pointers `carried` to
/// give `next`, if that is all it does and the amounts come from outside.
std::optional<llvm::SmallVector<Increment>>
findIncrements(mlir::LoopLikeOpInterface loop, mlir::Value carried,
               mlir::Value next);

/// The same for a value that `loop` carries.
std::optional<llvm::SmallVector<Increment>>
findIncrements(mlir::scf::ForOp loop, mlir::BlockArgument carried);

/// Whether `argument` of the body of `loop` is a scalar whose value follows
/// from the iteration's number.
bool stepsEvenly(mlir::scf::ForOp loop, mlir::BlockArgument argument);

/// No run of `loop` has more iterations than this.
uint64_t getMostTrips(mlir::scf::ForOp loop, const AddressAnalysis &analysis);

/// Whether one counter can step over groups of `size` iterations of `loop`.
bool canGroupIterations(mlir::scf::ForOp loop, int64_t size);

/// Whether `loop` counts in signed integers of 32 or 64 bits.
bool hasPlainCounter(mlir::scf::ForOp loop);

/// Whether the counter of a loop with this step never passes its end by
/// wrapping around. With a power of two, it could only come back to the values
/// that it has had, and the loop would never end.
bool isSafeStep(mlir::Value step);

/// A value that is the upper bound of `loop` whenever the loop runs. This looks
/// through a select whose other choice leaves the loop empty.
mlir::Value getLoopEnd(mlir::scf::ForOp loop);

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_INDUCTION_H
