//===- Passes.td - Passes on level 3 -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandReductionsPass : Pass<"simt-expand-reductions"> {
  let summary = "Expand block and subgroup reductions to shuffles";
  let description = [{
    Rewrites `gpu.all_reduce` as `gpu.subgroup_reduce` and an exchange through
    shared memory, and `gpu.subgroup_reduce` as `gpu.shuffle`, for the subgroup
    size of the enclosing `simt.chip`. The block may have any size, known or
    not. All threads of a reduction get the same bits.

    A reduction that the chip has an instruction for is left to the back end.
    The scratch memory is an unplaced `simt.shared_alloc`, with one barrier
    between its writes and its reads. Later passes place it, and guard its
    reuse.
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

#endif // KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD
