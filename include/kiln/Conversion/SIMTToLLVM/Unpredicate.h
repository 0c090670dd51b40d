//===- Unpredicate.h - Masked loads without branches ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_UNPREDICATE_H
#define KILN_CONVERSION_SIMTTOLLVM_UNPREDICATE_H

#include "mlir/IR/Builders.h"

namespace kiln {

/// `pointer` into global memory if `predicate` holds, and otherwise the address
/// of as many zeros as the widest load reads.
mlir::Value selectOrZeros(mlir::ImplicitLocOpBuilder &b, mlir::Value predicate,
                          mlir::Value pointer);

/// Removes the predicates of the loads from global memory in `scope`.
void unpredicateLoads(mlir::Operation *scope);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_UNPREDICATE_H
