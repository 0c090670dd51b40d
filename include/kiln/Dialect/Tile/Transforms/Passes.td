//===- Passes.td - From level 1 to level 2 -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::kiln::tt::FuncOp"> {
  let dependentDialects = [
    "::kiln::tile::TileDialect", "::mlir::arith::ArithDialect",
    "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect"];
}

include "kiln/Dialect/Tile/Transforms/Simplify.td"

def SpecializeDescriptorsPass
    : Pass<"tile-specialize-descriptors", "::mlir::ModuleOp"> {
  let summary = "Add a variant for descriptors with the default options";
  let description = [{
    Each launch says whether a descriptor argument pads with NaN, and whether it
    rounds to tf32. A load that must be ready for either cannot go straight to
    shared memory. So a kernel that reads these options gets a variant in which
    they are zero, under a guard such as
    `!pads_with_nan(0) && !rounds_to_tf32(0)`.
  }];
  let options = [
    Option<"plainABI", "plain-abi", "bool", "false",
           "Remove the options' parameters, and add no variant">
  ];
}

def PlanResidencyPass : Pass<"tile-plan-residency", "::mlir::ModuleOp"> {
  let summary = "Plan the occupancy of kernels whose programs wait for each other";
  let description = [{
    Such a kernel gets a `simt.occupancy`: the blocks for which later passes
    leave room on a compute unit, in threads, registers and shared memory. The
    kernel's own is as many as hold its tiles in registers. It also gets a variant
    with a whole unit for each program, for small grids, and dense variants up to
    the most blocks that a unit holds, which `simt-guard-residency` later guards.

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

def SpecializePass : Pass<"tile-specialize", "::mlir::ModuleOp"> {
  let summary = "Add variants for the launches that allow wider accesses";
  let description = [{
    A kernel's accesses may be narrow only because a pointer might be misaligned,
    or because an index would overflow in a huge grid. Such a kernel gets a
    variant that rules both out, placed before it, with a `simt.guard` that the
    launch plan checks and a `simt.kernel` that names the original.

    A kernel that reads a row again, up to a length that an argument gives, gets
    variants for the lengths that shared memory helps. Any other, if odd strides
    put its rows out of step with each other, gets variants for rounder ones.

    A kernel whose tiles have short rows may also get a variant for large grids,
    with several programs to a block, or one for small grids, with large blocks.

    In all of these, masks replace indices that wrap around on their way to a
    dot, if no store lets the wrapped rows or columns out.
  }];
  let dependentDialects = ["::kiln::tile::TileDialect"];
}

def RollAxesPass : KernelPass<"tile-roll-axes"> {
  let summary = "Walk tiles that are too large for registers in loops";
  let description = [{
    Applies to an axis of straight-line code that meets only elementwise ops,
    memory accesses and reductions. What one loop leaves for a later one waits in
    private memory.
  }];
  let dependentDialects = [
    "::kiln::tile::TileDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect"];
}

def StageRowsPass : KernelPass<"tile-stage-rows"> {
  let summary = "Keep a row that several loops read in shared memory";
  let description = [{
    The row is copied before the first loop, all of it in flight at once, if its
    length has a bound under which two rows fit on a compute unit. Where an
    argument gives that length, a launch takes only the memory that it needs.

    A longer row gets a unit of its own if shared memory is large. What does not
    fit even then is read from global memory in each loop.
  }];
}

def ShapeRowsPass : KernelPass<"tile-shape-rows"> {
  let summary = "Align and widen the rows that a kernel walks";
  let description = [{
    Works on an axis that meets only elementwise ops, memory accesses and
    reductions, and so can be renumbered.

    - If its accesses start misaligned, the axis is shifted or rotated by the
      misalignment, which is known at run time. A rotated row of narrow elements
      that is reduced leaves the vectors at its two ends to a small second tile.
    - If `tile.subgroups` is set, loops that only accumulate take tiles wide
      enough to give each thread a whole vector.
  }];
}

def SplitInteriorPass : KernelPass<"tile-split-interior"> {
  let summary = "Give tiles that lie wholly in bounds a path without masks";
  let description = [{
    Applies to a loop body, or a kernel without loops, where a bound can fall
    inside a vector. A scalar test of the tile's corners picks the path.
  }];
}

def FitScaledDotsPass : KernelPass<"tile-fit-scaled-dots"> {
  let summary = "Leave only the scaled dots that an instruction computes";
  let description = [{
    Where the chip has a scaled instruction that is exact for a `tt.dot_scaled`,
    its factors get that instruction's types, and both get one scale for each of
    the instruction's runs. Any other becomes products and a `tt.dot`: of bf16,
    or of f32 where bf16 would round.
  }];
}

def UseMatrixUnitsPass : KernelPass<"tile-use-matrix-units"> {
  let summary = "Rewrite dots that the chip has instructions for as `tile.mma`";
  let description = [{
    The factors go to swizzled shared tiles, straight from global memory where
    nothing else needs them. A left factor that comes from another dot stays in
    registers. Sets `tile.subgroups` for such a kernel, unless it is set.
  }];
}

def UseCopyEnginePass : Pass<"tile-use-copy-engine", "::mlir::ModuleOp"> {
  let summary = "Add variants in which a copy engine feeds the matrix units";
  let description = [{
    Applies to a kernel whose loops fetch only boxes of strided arrays, under a
    guard that the launch plan checks. In the variant:

    - One thread of further subgroups runs ahead, and pushes the tiles to queues.
    - Blocks stay resident, and run one program after another.
    - Products stay in flight while the work between them goes on.
    - Aligned results leave through the engine too.
  }];
  let options = [
    Option<"stages", "stages", "unsigned", "0",
           "The most tiles in a queue; 0 leaves it to the pass">];
  let dependentDialects = ["::kiln::tile::TileDialect",
                           "::mlir::arith::ArithDialect"];
}

def PipelineLoopsPass : KernelPass<"tile-pipeline-loops"> {
  let summary = "Fetch the shared tiles of later iterations ahead of time";
  let description = [{
    A tile that a loop fetches becomes a ring of stages: as many as `stages` or
    the loop's `tt.num_stages` allows, and shared memory holds. One that must
    pass through registers is loaded one iteration early. Neither goes
    further than its dependences allow. An asynchronous product that only
    accumulates stays in flight into the next iteration.

    The pass also adds the waits for all shared tiles.
  }];
  let options = [
    Option<"stages", "stages", "unsigned", "0",
           "The most stages of a loop; 0 leaves it to the pass">];
}

def ExpandThroughSharedPass : KernelPass<"tile-expand-through-shared"> {
  let summary = "Rewrite dot, gather and histogram as accesses to shared memory";
}

def ChooseSubgroupsPass : KernelPass<"tile-choose-subgroups"> {
  let summary = "Set `tile.subgroups`, unless it is set";
  let description = [{
    Each thread gets one widest access of the largest tile, or more elements
    where they must pay for a reduction or a scan.
  }];
}

def UnrollLoadsPass : KernelPass<"tile-unroll-loads"> {
  let summary = "Unroll loops that only read, to keep more loads in flight";
}

def AssignLayoutsPass : KernelPass<"tile-assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Tiles that are combined element by element share a layout, chosen to make
    their memory accesses, reductions and conversions cheapest in all. Tiles
    computed from indices alone are computed again in each layout that is asked
    of them. What remains becomes `tile.convert_layout`.
  }];
}

def OrderAccessesPass : KernelPass<"tile-order-accesses"> {
  let summary = "Keep a program's memory accesses in order across its threads";
  let description = [{
    Adds a `gpu.barrier` between two accesses that the semantics order, unless
    one is there already or each address is proved to stay with one thread.
    It then erases each `tile.load_fence`.
  }];
}

def AllowFusionPass : Pass<"tile-allow-fusion"> {
  let summary = "Give the `contract` flag to the additions that may fuse";
  let description = [{
    A softmax needs `x * s - max(x * s)` to be exactly zero at the maximum. Fused,
    it is the product's rounding error, which is huge if a mask has made `x` so.
    So a sum that leads to an exponential or comes from a maximum does not get
    the flag, unless its addend is a constant or a choice of constants. Nor does
    a sum that leads to one of those, or to a maximum: another pass over the row,
    or another kernel, must find the same bits. All other sums get it.

    ```mlir
    %t = arith.subf %scaled, %max : tensor<64x64xf32>
    %p = math.exp2 %t : tensor<64x64xf32>
    %l = arith.addf %rescaled, %sum fastmath<contract> : tensor<64xf32>
    ```

    It also applies to kernels in the `gpu` dialect.
  }];
}

def ReportPass : KernelPass<"tile-report"> {
  let summary = "Emit the remarks of a kernel that has `tile.remarks`";
  let description = [{
    Adds those on each access and change of layout to what earlier passes have
    collected, and emits them in the order of the source.
  }];
}

#endif // KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD
