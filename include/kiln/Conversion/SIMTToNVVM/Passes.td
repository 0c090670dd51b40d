//===- Passes.td - SIMT to NVVM ----------------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTONVVM_PASSES_TD
#define KILN_CONVERSION_SIMTTONVVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSIMTToNVVMPass
    : Pass<"convert-simt-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Convert SIMT IR to the LLVM dialect, with NVVM's intrinsics";
  let description = [{
    Expects what `simt-legalize`, `convert-scf-to-cf` and `simt-scalarize`
    leave. Accesses that LLVM cannot express (predicates, cache hints, scoped
    atomics) become inline PTX. Math functions become calls into libdevice.
    The ops of tensor memory become the `nvvm` dialect's.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::NVVM::NVVMDialect"];
}

def ConvertNVGPUToLLVMPass : Pass<"convert-nv-gpu-to-llvm"> {
  let summary = "Convert `nvgpu.tma_load_tiled` to inline PTX";
  let description = [{
    The step of `convert-simt-to-nvvm` for this op, alone. It works in any kind
    of function, needs no chip, and leaves all other ops as they are.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // KILN_CONVERSION_SIMTTONVVM_PASSES_TD
