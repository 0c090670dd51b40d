//===- Scheduling.td - Which warp runs an op, and when -----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def DecoupleMmasPass : KernelPass<"tile-decouple-mmas"> {
  let summary = "Prepare the MMAs for a warp of their own";
  let description = [{
    With `accumulator_stages`, each accumulator gets so many buffers in tensor
    memory, so that the epilogue of one tile overlaps the loop of the next.
    `tile-specialize-warps` then moves the marked ops to the MMA warp.

    ```mlir
    %d = scf.for %k ... iter_args(%c = %zero) { yield tile.mma %a, %b, %c }
    ```

    becomes

    ```mlir
    %stage = tile.handoff_wait %empty                   // the MMA warp
    scf.for %k ... { tile.tmem_mma %a, %b into ... }    // the MMA warp
    tile.handoff_signal %full                           // the MMA warp
    %ready = tile.handoff_wait %full
    %d = tile.tmem_read ...
    tile.handoff_signal %empty
    ```
  }];
}

def UseTensorMemoryPass : KernelPass<"tile-use-tensor-memory"> {
  let summary = "Move the accumulators of tcgen05 to tensor memory";
  let description = [{
    The first consumer warp issues the MMAs. An accumulator that a loop only
    adds to stays in tensor memory until the loop ends, if there is room. Any
    other passes through it for each MMA.

    ```mlir
    %d = tile.mma %a, %b, %c
    ```

    becomes

    ```mlir
    tile.tmem_write %c to %tile
    tile.handoff_signal %empty
    scf.if %isIssuer {
      tile.handoff_wait %empty
      tile.tmem_mma %a, %b into %tile plus if %true
      tile.handoff_signal %full
    }
    tile.handoff_wait %full
    %d = tile.tmem_read %tile
    ```
  }];
}

def SpecializeWarpsPass : KernelPass<"tile-specialize-warps"> {
  let summary = "Give the pipelines' loads to the producer warps";
  let description = [{
    They run a copy of the control flow and the addresses that the loads need. If
    all are TMA's, one thread does. With `producer_warps`,

    ```mlir
    scf.for %k ... { tile.tma_load ...; tile.consumer_wait ...; tile.mma ... }
    ```

    becomes

    ```mlir
    %isConsumer, %isProducer = tile.specialize_warps
    scf.if %isConsumer {
      scf.for %k ... { tile.consumer_wait ...; tile.mma ... }
    } else {
      scf.if %isProducer { scf.for %k ... { tile.tma_load ... } }
    }
    ```

    With `accumulator_stages`, the next warp takes the MMAs in the same way.
  }];
}

def AdvanceLoadsPass : KernelPass<"tile-advance-loads"> {
  let summary = "Start a program's later loads before its first wait";
  let description = [{
    A load with `hoist` moves before the op with `first_wait`. One with
    `prefetch` stays, and has its tile brought into the cache from there: for
    each iteration of a short loop, and only if its branch is taken.

    ```mlir
    %sum = tt.reduce %x {tile.plan = #tile.op_plan<first_wait>}
    %w = tt.load %q {tile.plan = #tile.op_plan<hoist>}
    scf.for %k = 0 to 2 { tt.load %p[%k] {tile.plan = #tile.op_plan<prefetch>} }
    ```

    becomes

    ```mlir
    %w = tt.load %q
    tile.prefetch %p[0]
    tile.prefetch %p[1]
    %sum = tt.reduce %x
    scf.for %k = 0 to 2 { tt.load %p[%k] }
    ```
  }];
}

def PipelineLoopsPass : KernelPass<"tile-pipeline-loops"> {
  let summary = "Software-pipeline the loads and the MMAs of loops";
  let description = [{
    A load runs as far ahead as its `stages` and its dependences allow: into a
    multi-buffered shared tile, or by one iteration into registers. A load that
    gives others their addresses runs one iteration ahead of those.

    A wgmma that only accumulates stays in flight into the next iteration. With
    `overlap`, the second of two chained ones runs beside the next iteration's
    work between them, and warpgroups take ping-pong turns.

    ```mlir
    scf.for %k ... {
      tile.async_load %p[%k] to %a {tile.plan = #tile.op_plan<stages = 3>}
      tile.mma %a, ...
    }
    ```

    becomes

    ```mlir
    %buffers = tile.alloc 3
    tile.async_load %p[0] to %buffers[0]
    tile.async_load %p[1] to %buffers[1]
    scf.for %k ... {
      tile.wait_tiles pending 1
      tile.async_load %p[%k + 2] to %buffers[(%k + 2) % 3]
      tile.mma %buffers[%k % 3], ...
    }
    ```
  }];
}

def DetachMmasPass : KernelPass<"tile-detach-mmas"> {
  let summary = "Start each wgmma early, and wait for it late";
  let description = [{
    One that needs nothing from registers starts right after the block's first,
    if its accumulator fits meanwhile. A wait sinks to the first use of its
    result, and the releases of the operands go with it.

    ```mlir
    %s = tile.mma %k, %q
    %p = math.exp2 %s
    %dv = tile.mma %p, %do, %dv0
    %dp = tile.mma %v, %do
    %ds = arith.mulf %p, %dp
    ```

    becomes

    ```mlir
    %s = tile.mma in_flight %k, %q
    %dp = tile.mma in_flight %v, %do
    %p = math.exp2 (tile.wait_mma 1, %s)
    %dv = tile.mma in_flight %p, %do, %dv0
    %ds = arith.mulf %p, (tile.wait_mma 1, %dp)
    tile.wait_mma 0, %dv
    ```
  }];
}
