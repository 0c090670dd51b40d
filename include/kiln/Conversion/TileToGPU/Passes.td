//===- Passes.td - From tiles to threads -------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_TILETOGPU_PASSES_TD
#define KILN_CONVERSION_TILETOGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertTileToGPUPass : Pass<"convert-tile-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Rewrite tile kernels as the programs of single threads";
  let description = [{
    Each `tt.func` becomes a `gpu.func` in one `gpu.module`, and each tile a
    vector of the thread's registers. Reductions by one standard operation
    become `gpu.subgroup_reduce` and `gpu.all_reduce`; other reductions, and
    scans, use `gpu.shuffle`.

    Every parameter gets a `simt.param`, its expression in the launch plan.
    Where the chip's grids are smaller than Triton's, a launch is split, and the
    kernel takes the origin of its part and the whole grid's size as parameters.
  }];
  let options = [
    Option<"plainABI", "plain-abi", "bool", "false",
           "Add no parameters, and use the hardware's grid as it is">];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

#endif // KILN_CONVERSION_TILETOGPU_PASSES_TD
