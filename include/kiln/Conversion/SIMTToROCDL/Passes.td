//===- Passes.td - Conversion for AMD's chips --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOROCDL_PASSES_TD
#define KILN_CONVERSION_SIMTTOROCDL_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSIMTToROCDLPass
    : Pass<"convert-simt-to-rocdl", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Convert SIMT IR to the LLVM dialect, with AMDGPU's intrinsics";
  let description = [{
    Expects what `simt-legalize`, `convert-scf-to-cf` and `simt-scalarize`
    leave. Math functions and prints become calls into ROCm's device libraries,
    ocml and ockl.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"];
}

#endif // KILN_CONVERSION_SIMTTOROCDL_PASSES_TD
