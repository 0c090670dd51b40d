//===- CarriedLoads.h - Loads that a loop carries ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_SIMT_TRANSFORMS_CARRIEDLOADS_H
#define KILN_LIB_DIALECT_SIMT_TRANSFORMS_CARRIEDLOADS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::simt {

/// Has `loop` carry prefetched 8- and 16-bit elements as the words that were
/// loaded. In a tile's own order other elements may share a register, and then
/// each iteration would wait for its loads, to take them apart.
void carryLoadedWords(mlir::scf::ForOp loop);

} // namespace kiln::simt

#endif // KILN_LIB_DIALECT_SIMT_TRANSFORMS_CARRIEDLOADS_H
