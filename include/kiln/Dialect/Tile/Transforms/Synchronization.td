//===- Synchronization.td - Waits and barriers -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def WaitForTilesPass : KernelPass<"tile-wait-for-tiles"> {
  let summary = "Wait for the shared tiles that are not pipelined";
  let description = [{
    The wait comes before the first reader, and before anything that may
    overwrite the source. One wait serves as many tiles as it can.

    ```mlir
    tile.async_load %p to %a
    tile.write %x to %b
    tile.mma %a, %b, %c
    ```

    becomes

    ```mlir
    tile.async_load %p to %a
    tile.write %x to %b
    tile.commit_loads
    tile.wait_tiles pending 0
    tile.mma %a, %b, %c
    ```
  }];
}

def OrderAccessesPass : KernelPass<"tile-order-accesses"> {
  let summary = "Keep a program's memory accesses in order across its threads";
  let description = [{
    Adds a `gpu.barrier` between two accesses that the semantics order, unless
    one is there already or each address is proved to stay with one thread.
    It then erases each `tile.load_fence`.

    ```mlir
    tt.store %p + %range, %x
    %y = tt.load %p + (127 - %range)
    ```

    becomes

    ```mlir
    tt.store %p + %range, %x
    gpu.barrier
    %y = tt.load %p + (127 - %range)
    ```
  }];
}

def HoistReleasesPass : KernelPass<"tile-hoist-releases"> {
  let summary = "Release once before a spin loop, and not in each attempt";
  let description = [{
    A release waits for all earlier writes, which lengthens the time between two
    attempts. The atomic before the loop changes no value. The same thread then
    writes the same address, so whoever acquires that still sees those writes.

    ```mlir
    scf.while { %old = tt.atomic_cas acq_rel, gpu, %lock, %c0, %c1 ... }
    ```

    becomes

    ```mlir
    tt.atomic_rmw add, release, gpu, %lock, %c0
    scf.while { %old = tt.atomic_cas acquire, gpu, %lock, %c0, %c1 ... }
    ```
  }];
}
