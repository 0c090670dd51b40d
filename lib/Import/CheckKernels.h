//===- CheckKernels.h - Refuses what Kiln might misread ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_CHECKKERNELS_H
#define KILN_LIB_IMPORT_CHECKKERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

/// Checks what no op's verifier can: that the tile kernels of `module` hold
/// only ops that suit them, tensors that are tiles, and attributes whose
/// meaning is known.
mlir::LogicalResult checkKernels(mlir::ModuleOp module);

} // namespace kiln

#endif // KILN_LIB_IMPORT_CHECKKERNELS_H
