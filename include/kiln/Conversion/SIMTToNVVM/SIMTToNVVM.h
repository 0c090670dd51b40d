//===- SIMTToNVVM.h - SIMT to NVVM ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTONVVM_SIMTTONVVM_H
#define KILN_CONVERSION_SIMTTONVVM_SIMTTONVVM_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class LLVMTypeConverter;
} // namespace mlir

namespace kiln {
struct Chip;

#define GEN_PASS_DECL
#include "kiln/Conversion/SIMTToNVVM/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Conversion/SIMTToNVVM/Passes.h.inc"

/// What libdevice puts before the names of its functions.
inline constexpr llvm::StringLiteral libdevicePrefix = "__nv_";

/// The first special register in `ptx` that tells threads apart; empty if none.
llvm::StringRef findThreadIdInPTX(llvm::StringRef ptx);

/// Adds the patterns that are particular to NVIDIA. They take precedence over
/// those of populateSIMTToLLVMConversionPatterns().
void populateSIMTToNVVMConversionPatterns(
    const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns,
    const Chip &chip);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTONVVM_SIMTTONVVM_H
