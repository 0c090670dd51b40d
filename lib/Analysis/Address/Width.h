//===- Width.h - The width in which the analyses compute --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_ANALYSIS_ADDRESS_WIDTH_H
#define KILN_LIB_ANALYSIS_ADDRESS_WIDTH_H

#include "mlir/IR/TypeUtilities.h"

namespace kiln {

/// The bits in each element of `value`. Indices, pointers and all else that is
/// no integer count as 64.
inline unsigned getIntegerWidth(mlir::Value value) {
  mlir::Type element = mlir::getElementTypeOrSelf(value);
  return element.isInteger() ? element.getIntOrFloatBitWidth() : 64;
}

} // namespace kiln

#endif // KILN_LIB_ANALYSIS_ADDRESS_WIDTH_H
