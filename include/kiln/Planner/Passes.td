//===- Passes.td - The passes that make plans --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PLANNER_PASSES_TD
#define KILN_PLANNER_PASSES_TD

include "mlir/Pass/PassBase.td"

def PlanResidencyPass : Pass<"tile-plan-residency", "::mlir::ModuleOp"> {
  let summary = "Plan the occupancy of kernels whose programs wait for each other";
  let description = [{
    Such a kernel gets a `simt.occupancy`: the blocks for which later passes
    leave room on a compute unit, in threads, registers and shared memory. The
    kernel's own is as many as hold its tiles in registers. It also gets a variant
    with a whole compute unit for each program, for small grids, and dense variants
    up to the most blocks that one holds, which `simt-guard-residency` later guards.

    ```mlir
    tt.func @k()
    ```

    becomes

    ```mlir
    tt.func @k_alone() attributes {simt.occupancy = 1, simt.guard = "programs <= units()"}
    tt.func @k_dense() attributes {simt.occupancy = 16}
    tt.func @k_dense_0() attributes {simt.occupancy = 32}
    tt.func @k() attributes {simt.occupancy = 8}
    ```
  }];
  let options = [
    Option<"cooperative", "cooperative", "bool", "false",
           "Every kernel's grid has to be resident">,
    Option<"plainABI", "plain-abi", "bool", "false",
           "Add no variants, and give the kernel the densest plan">];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def SpecializeDescriptorsPass
    : Pass<"tile-specialize-descriptors", "::mlir::ModuleOp"> {
  let summary = "Add a variant for descriptors with the default options";
  let description = [{
    Each launch says whether a descriptor argument pads with NaN, and whether it
    rounds to tf32. A load that must be ready for either cannot go straight to
    shared memory. So a kernel that reads these options gets a variant in which
    they are zero. That variant also takes the strides to be those of Triton:
    the last is one, and the others are multiples of 16 bytes.

    ```mlir
    tt.func @k(..., %pads: i32, %rounds: i32) { ... %pads ... }
    ```

    gets before it

    ```mlir
    tt.func @k_guarded(...) attributes {simt.guard = "!pads_with_nan(0) && !rounds_to_tf32(0)"}
    ```
  }];
  let options = [
    Option<"plainABI", "plain-abi", "bool", "false",
           "Remove the options' parameters, and add no variant">
  ];
}

def PlanVariantsPass : Pass<"tile-plan-variants", "::mlir::ModuleOp"> {
  let summary = "Add variants for the launches that allow better code";
  let description = [{
    A kernel's accesses may be narrow only because a pointer might be misaligned,
    or because an index would overflow in a huge grid. Such a kernel gets a
    variant that rules both out, placed before it, with a `simt.guard` that the
    launch plan checks and a `simt.kernel` that names the original.

    A kernel that reads a row again, up to a length that an argument gives, gets
    variants for rows of one tile, and for the lengths that shared memory helps.
    Any other, if odd strides put its rows out of step with each other, gets
    variants for rounder ones and for equal ones.

    A kernel whose tiles do not suit the chip gets re-tiled variants: coarsened
    ones for large grids, one with a block for each row of a tile, or one whose
    matmul takes longer steps. Their `simt.blocks` replaces the caller's grid.
    One that walks down columns gets a variant with large blocks for small grids.

    On a chip with block loads, the best variants of a matmul get copies that are
    to use them. A `cluster` is made on request, and for the long loop of a
    matmul on a small grid.

    In all of these, masks replace indices that wrap around on their way to a
    dot, if no store lets the wrapped rows or columns out. Each function's
    `simt.tiles` lists the shapes that it then accesses.

    ```mlir
    tt.func @k(%p: !tt.ptr<f32>)
    ```

    becomes

    ```mlir
    tt.func @k_guarded(%p: !tt.ptr<f32> {tt.divisibility = 16})
        attributes {simt.guard = "arg(0) % 16 == 0", simt.kernel = "k"}
    tt.func @k(%p: !tt.ptr<f32>)
    ```
  }];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def PlanBlockPass : Pass<"tile-plan-block", "::kiln::tt::FuncOp"> {
  let summary = "Plan a kernel's warps, launch bounds and tiling";
  let description = [{
    A kernel with dots gets the warps that suit its accumulators, and more if it
    would spill. In any other, each thread gets one widest access of the largest
    tile, or more elements where they must pay for a reduction or a scan.

    The pass also plans what is strip-mined, which rows stay in shared memory,
    which are aligned, and how the operands of large dots fit.

    ```mlir
    tt.func @k() { tt.load %p : tensor<1024x!tt.ptr<f32>> ... }
    ```

    becomes

    ```mlir
    tt.func @k() attributes {tile.plan = #tile.plan<warps = 8, scratch_bytes = 32768>} {
      tt.load %p {tile.plan = #tile.op_plan<priority = 4>} ...
    }
    ```
  }];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def PlanLoopsPass : Pass<"tile-plan-loops", "::kiln::tt::FuncOp"> {
  let summary = "Plan boundary versions, unrolling, and the loads that start early";
  let description = [{
    It runs once rows are aligned and dots are MMAs, and so sees the accesses
    and the shared tiles as they will be.

    ```mlir
    scf.for ... { %x = tt.load %p; scf.yield (%sum + %x) }
    ```

    becomes

    ```mlir
    scf.for ... { %x = tt.load %p; scf.yield (%sum + %x) } {tile.plan = #tile.op_plan<unroll = 4>}
    ```
  }];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def PlanSchedulePass : Pass<"tile-plan-schedule", "::mlir::ModuleOp"> {
  let summary = "Plan how each tile travels, and how early";
  let description = [{
    It runs once tiles have layouts, and so knows their registers and shared
    memory. Where TMA can load a loop's operands, the kernel also gets a
    persistent, warp-specialised variant. That takes the most blocks for each
    compute unit that neither spill nor leave too few stages.

    ```mlir
    tt.func @k() { scf.for ... { tile.async_load %p to %a ... } }
    ```

    becomes

    ```mlir
    tt.func @k_tma() attributes {tile.plan = #tile.plan<..., persistent, producer_warps = 4>} {
      scf.for ... { tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = tma, stages = 6>} ... }
    }
    tt.func @k() {
      scf.for ... { tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = async, stages = 4>} ... }
    }
    ```
  }];
  let options = [Option<"plainABI", "plain-abi", "bool", "false",
                        "Add no variants">];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def ReportPass : Pass<"tile-report", "::kiln::tt::FuncOp"> {
  let summary = "Emit the remarks of a kernel that has `tile.remarks`";
  let description = [{
    Adds those on the plan, on each access and on each change of layout to what
    earlier passes have collected, and emits them in the order of the source.
  }];
}

#endif // KILN_PLANNER_PASSES_TD
