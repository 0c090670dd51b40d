//===- Passes.h - Passes on the tt dialect ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_TRANSFORMS_PASSES_H
#define KILN_DIALECT_TT_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace kiln::tt {

#define GEN_PASS_DECL
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"

/// The patterns of `tt-decompose-ops`.
void populateDecompositionPatterns(mlir::RewritePatternSet &patterns);

/// The part of those that turns atomic loads, stores and polls into
/// `tt.atomic_rmw`. It needs the scf dialect.
void populateAtomicAccessPatterns(mlir::RewritePatternSet &patterns);

/// The patterns of `tt-carry-scalar-offsets`.
void populateScalarOffsetPatterns(mlir::RewritePatternSet &patterns);

/// `tt-normalize`, which runs all passes above. It leaves only kernels of one
/// block, without calls, branches, block pointers or descriptors.
void buildNormalizePipeline(mlir::OpPassManager &modulePM);

/// Registers the passes and the pipeline.
void registerTransforms();

} // namespace kiln::tt

#endif // KILN_DIALECT_TT_TRANSFORMS_PASSES_H
