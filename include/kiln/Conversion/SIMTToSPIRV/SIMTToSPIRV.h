//===- SIMTToSPIRV.h - SIMT to LLVM, for SPIR-V -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOSPIRV_SIMTTOSPIRV_H
#define KILN_CONVERSION_SIMTTOSPIRV_SIMTTOSPIRV_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class LLVMTypeConverter;
} // namespace mlir

namespace kiln {
struct Chip;

#define GEN_PASS_DECL
#include "kiln/Conversion/SIMTToSPIRV/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Conversion/SIMTToSPIRV/Passes.h.inc"

/// Adds the patterns that call OpenCL's builtins. They take precedence over
/// those of populateSIMTToLLVMConversionPatterns().
void populateSIMTToSPIRVConversionPatterns(
    const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns,
    const Chip &chip);

/// Whether the blocks of `kernel` would still fit if each thread had the large
/// register file. Those that wait for each other never may.
bool fitsLargeRegisters(mlir::gpu::GPUFuncOp kernel, const Chip &chip);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOSPIRV_SIMTTOSPIRV_H
