//===- Memory.td - Where tiles stay and how they travel ----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def PromoteRowsPass : KernelPass<"tile-promote-rows"> {
  let summary = "Keep a row that several loops read in shared memory";
  let description = [{
    The row is copied before the first loop, all of it in flight at once. Where an
    argument gives its length, a launch takes only the memory that it needs. What
    the plan does not keep is read from global memory in each loop.

    ```mlir
    scf.for %i ... { tt.load %row[%i] {tile.plan = #tile.op_plan<promote = 8192>} }
    scf.for %i ... { tt.load %row[%i] }
    ```

    becomes

    ```mlir
    %copy = tile.shared_alloc
    scf.for %i ... { tile.copy_async %row[%i] to %copy[%i] }
    tile.wait_copies
    scf.for %i ... { tt.load %copy[%i] }
    scf.for %i ... { tt.load %copy[%i] }
    ```
  }];
}

def StageLoadsPass : KernelPass<"tile-stage-loads"> {
  let summary = "Send loads through shared memory";
  let description = [{
    They can then run several iterations ahead, or come by TMA, and are read in
    whichever layout their users want.

    ```mlir
    %v = tt.load %p, %mask {tile.plan = #tile.op_plan<transfer = async>}
    ```

    becomes

    ```mlir
    %tile = tile.alloc 1
    tile.async_load %p to %tile if %mask
    %v = tile.read %tile
    ```
  }];
}

def ExpandThroughSharedPass : KernelPass<"tile-expand-through-shared"> {
  let summary = "Rewrite dot, gather and histogram as accesses to shared memory";
  let description = [{
    The dots are those that the tensor cores have left.

    ```mlir
    %y = tt.gather %x[%indices]
    ```

    becomes

    ```mlir
    %array = tile.shared_alloc 128
    tt.store %array + %range, %x
    %y = tt.load %array + (%indices & 127)
    ```
  }];
}

def ExpandAllGathersPass : KernelPass<"tile-expand-all-gathers"> {
  let summary = "Exchange a cluster's values through shared memory";
  let description = [{
    ```mlir
    %sums = tile.all_gather %sum through %buffer
    ```

    becomes

    ```mlir
    tt.store %buffer, %sum
    simt.cluster_barrier
    %sums = tt.load (tile.map_shared %buffer, %range)
    ```
  }];
}

def UseBlockLoadsPass : KernelPass<"tile-use-block-loads"> {
  let summary = "Load operands straight into the registers of their MMAs";
  let description = [{
    Each subgroup loads its own part, and nothing passes through shared memory.
    The kernel's guard gets what the surfaces need of a launch.

    ```mlir
    tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = blocks, stages = 3>}
    tile.mma %a, ...
    ```

    becomes

    ```mlir
    tile.prefetch_blocks 128 by 64, %two_iterations_on[...]
    %a = tile.load_blocks %base[%x, %y] of %width by %height pitch %pitch
    tile.mma %a, ...
    ```
  }];
}

def UseTMAPass : KernelPass<"tile-use-tma"> {
  let summary = "Load and store by TMA";
  let description = [{
    Each such access is a box of a strided array. The kernel gets its tensor map
    as a parameter, and what the box needs of a launch in its guard. Loads whose
    tiles are never live together share an mbarrier pipeline.

    ```mlir
    tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = tma, stages = 4>}
    tile.mma %a, ...
    ```

    becomes

    ```mlir
    %pipeline = tile.pipeline 4 of 16384
    ...
    tile.tma_load %map[%column, %row] extent [64, 128] to %pipeline
    %a = tile.consumer_wait %pipeline
    tile.mma %a, ...
    tile.consumer_release %pipeline
    ```

    A load with `transfer = producer` gets a pipeline too. It stays a
    `tile.async_load`, between `tile.producer_acquire` and `tile.producer_commit`.
  }];
}

def LoadThroughRegistersPass : KernelPass<"tile-load-through-registers"> {
  let summary = "Let the threads copy the tiles that cannot travel in the background";
  let description = [{
    The write waits until the tile is needed, so that other loads start first.

    ```mlir
    tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = registers>}
    ```

    becomes

    ```mlir
    %x = tt.load %p
    tile.write %x to %a
    ```
  }];
}
