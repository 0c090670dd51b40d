//===- Passes.h - Passes on SIMT IR -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H
#define KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace kiln {
struct Chip;
} // namespace kiln

namespace kiln::simt {

#define GEN_PASS_DECL
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"

/// gpu.all_reduce -> gpu.subgroup_reduce -> gpu.shuffle.
void populateExpandReductionsPatterns(mlir::RewritePatternSet &patterns,
                                      const Chip &chip);

/// The part of `simt-legalize` that deals with atomics on 8 and 16 bits.
void populateLegalizeAtomicsPatterns(mlir::RewritePatternSet &patterns,
                                     const Chip &chip);

/// The part of `simt-legalize` that deals with narrow floats. The patterns must
/// be applied without folding.
void populateLegalizeFloatsPatterns(mlir::RewritePatternSet &patterns,
                                    const Chip &chip);

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H
