//===- SIMTToROCDL.h - SIMT to LLVM, for AMD's chips ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOROCDL_SIMTTOROCDL_H
#define KILN_CONVERSION_SIMTTOROCDL_SIMTTOROCDL_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class LLVMTypeConverter;
} // namespace mlir

namespace kiln {
struct Chip;

#define GEN_PASS_DECL
#include "kiln/Conversion/SIMTToROCDL/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Conversion/SIMTToROCDL/Passes.h.inc"

/// What ROCm's device libraries put before their names: those of math
/// functions, of other functions, and of the constants that configure both.
inline constexpr llvm::StringLiteral ocmlPrefix = "__ocml_";
inline constexpr llvm::StringLiteral ocklPrefix = "__ockl_";
inline constexpr llvm::StringLiteral oclcPrefix = "__oclc_";

/// Adds the patterns that are particular to AMD. They take precedence over
/// those of populateSIMTToLLVMConversionPatterns().
void populateSIMTToROCDLConversionPatterns(
    const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns,
    const Chip &chip);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOROCDL_SIMTTOROCDL_H
