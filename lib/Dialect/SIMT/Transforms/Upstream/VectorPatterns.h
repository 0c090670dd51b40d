//===- VectorPatterns.h - What upstream does not lower ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_VECTORPATTERNS_H
#define KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_VECTORPATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace kiln::simt {

inline constexpr int64_t maxUnrolledElements = 1024;

/// Loads and stores of several dimensions become transfers.
void populateVectorToTransferPatterns(mlir::RewritePatternSet &patterns);

/// A masked `vector.reduction` becomes a chain of selects.
void populateMaskedReductionPatterns(mlir::RewritePatternSet &patterns);

/// Whether `op` is a load or a store of a vector that not every chip can move.
bool needsElementAccesses(mlir::Operation *op);

/// Those, and scatters, become accesses to single elements.
void populateElementAccessPatterns(mlir::RewritePatternSet &patterns);

} // namespace kiln::simt

#endif // KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_VECTORPATTERNS_H
