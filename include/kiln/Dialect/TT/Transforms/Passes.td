//===- Passes.td - Passes on the tt dialect ----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_TT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def StructureControlFlowPass : Pass<"tt-structure-control-flow", "FuncOp"> {
  let summary = "Turns branches into scf.if and scf.while";
  let description = [{
    Leaves every region with one block: function bodies with early returns, and
    the regions of combiners and `tt.map_elementwise`. No `scf.index_switch` or
    `scf.execute_region` remains. A loop without an exit is refused.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::scf::SCFDialect"];
}

def InlineCallsPass : Pass<"tt-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines every call, and keeps only the kernels";
  let description = [{
    `noinline` is ignored, and recursion is refused. Functions must have one
    block, as `tt-structure-control-flow` leaves them.
  }];
}

def CheckScalarRegionsPass : Pass<"tt-check-scalar-regions", "FuncOp"> {
  let summary = "Refuses combiners that do more than compute";
  let description = [{
    Each thread runs the region of a `tt.reduce`, `tt.scan` or
    `tt.map_elementwise` by itself, as often as its layout asks. So the region
    cannot use tiles, access memory, print, or wait at a barrier. Calls must
    have been inlined.
  }];
}

def LowerBlockAccessesPass : Pass<"tt-lower-block-accesses", "FuncOp"> {
  let summary = "Turns block pointers and descriptors into tiles of pointers";
  let description = [{
    Each becomes its scalar fields, also through loops and conditionals. Each
    access becomes a masked one, with i64 offsets.

    A descriptor argument becomes a base pointer, i32 sizes and i64 strides. One
    of floats also has an i32 that says whether it pads with NaN, and one of f32
    another that says whether it rounds to tf32. Every argument of that kernel
    then says in `tt.param` which expression of the launch plan it receives.
    Calls must have been inlined.
  }];
}

def DecomposeOpsPass : Pass<"tt-decompose-ops", "FuncOp"> {
  let summary = "Expresses rare ops by common ones";
  let description = [{
    `tt.cat` becomes a join and a reshape. Atomic loads, stores and polls become
    `tt.atomic_rmw`, and grid dependencies inline assembly. `llvm.intr.assume`
    is dropped: like other hints on ops, it is not trusted.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def CarryScalarOffsetsPass : Pass<"tt-carry-scalar-offsets", "FuncOp"> {
  let summary = "Carries a scalar offset through a loop in place of a tile";
  let description = [{
    Applies to tiles of pointers or integers whose elements all advance by the
    same amount in each iteration of an `scf.for`. The tile becomes its initial
    value plus the carried offset, which saves registers and leaves the address
    analysis an invariant tile. Integers wrap exactly as before.
  }];
}

#endif // KILN_DIALECT_TT_TRANSFORMS_PASSES_TD
