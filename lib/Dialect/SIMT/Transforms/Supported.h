//===- Supported.h - What the back ends take --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_SIMT_TRANSFORMS_SUPPORTED_H
#define KILN_LIB_DIALECT_SIMT_TRANSFORMS_SUPPORTED_H

#include "kiln/Chip/Chip.h"
#include "mlir/IR/Operation.h"

namespace kiln::simt {

/// Refuses what would pass through the conversions and then abort LLVM.
mlir::LogicalResult checkSupported(mlir::Operation *op, const Chip &chip);

} // namespace kiln::simt

#endif // KILN_LIB_DIALECT_SIMT_TRANSFORMS_SUPPORTED_H
