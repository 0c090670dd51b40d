//===- Waiting.h - Programs that wait for each other ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DEPENDENCE_WAITING_H
#define KILN_ANALYSIS_DEPENDENCE_WAITING_H

#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln {

/// The first loop of a normalised `kernel` that may spin until another program
/// has done something, or null. In such a loop, a value that another program
/// can change decides whether the loop reads it again: the result of an atomic,
/// of a volatile load, or of inline assembly with side effects. A loop that
/// takes a lock, which the program later gives back, does not count.
mlir::Operation *findSpinLoop(tt::FuncOp kernel);

} // namespace kiln

#endif // KILN_ANALYSIS_DEPENDENCE_WAITING_H
