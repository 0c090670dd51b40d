//===- Passes.h - Passes on level 3 -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H
#define KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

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

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_PASSES_H
