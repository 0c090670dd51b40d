//===- Passes.td - The SPIR-V conversion -------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOSPIRV_PASSES_TD
#define KILN_CONVERSION_SIMTTOSPIRV_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSIMTToSPIRVPass
    : Pass<"convert-simt-to-spirv", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Convert SIMT IR to the LLVM dialect, with OpenCL's builtins";
  let description = [{
    Expects what `simt-legalize`, `convert-scf-to-cf` and `simt-scalarize`
    leave, and produces the input of LLVM's SPIR-V code generator. Ids,
    shuffles, barriers and math become calls of OpenCL's builtin functions.
    `bf16` becomes `i16`, and a kernel's shared memory one array of fixed size.
    A failed assertion prints and calls `llvm.trap`, and its kernel gains a last
    parameter: the address of the `i32` that a trap is to set.
  }];
  let options = [
    Option<"keepPredicates", "keep-predicates", "bool", "false",
           "Leave masked loads in branches, for a back end that predicates them">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::vector::VectorDialect",
    "::kiln::simt::SIMTDialect"];
}

#endif // KILN_CONVERSION_SIMTTOSPIRV_PASSES_TD
