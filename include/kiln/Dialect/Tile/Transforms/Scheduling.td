//===- Scheduling.td - Which warp runs an op, and when -----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def SpecializeWarpsPass : KernelPass<"tile-specialize-warps"> {
  let summary = "Give the TMA loads to a producer warp";
  let description = [{
    One of its threads runs a copy of the control flow and the scalars that they
    need. With `producer_warps`,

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
