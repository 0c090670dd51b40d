//===- Tiling.td - How work is cut into tiles --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def SplitDotsPass : KernelPass<"tile-split-dots"> {
  let summary = "Walk dots along K, in the planned steps";
  let description = [{
    Only one step's operands are then in shared memory at a time.

    ```mlir
    %d = tt.dot %a, %b, %c {tile.plan = #tile.op_plan<k_steps = 2>}
        : tensor<64x128xf32> * tensor<128x64xf32> -> tensor<64x64xf32>
    ```

    becomes

    ```mlir
    %a0, %a1 = tt.split ...
    %b0, %b1 = tt.split ...
    %half = tt.dot %a0, %b0, %c : tensor<64x64xf32> * tensor<64x64xf32> ...
    %d = tt.dot %a1, %b1, %half : tensor<64x64xf32> * tensor<64x64xf32> ...
    ```
  }];
}

def StripMinePass : KernelPass<"tile-strip-mine"> {
  let summary = "Walk tiles that are too large for registers in loops";
  let description = [{
    Applies to an axis of straight-line code that meets only elementwise ops,
    memory accesses, reductions and scans. What one loop leaves for a later one
    is spilled to private memory. With `strip_above = 65536, strip_to = 8192`,

    ```mlir
    %x = tt.load %p : tensor<131072x!tt.ptr<f32>>
    %m = tt.reduce %x
    tt.store %q, (%x - %m)
    ```

    becomes

    ```mlir
    %slots = tile.spill_alloc 16 : tensor<8192xf32>
    %all = scf.for %k = 0 to 16 { %x = tt.load %p[%k]; tile.spill %x, %slots[%k]; ... }
    %m = tt.reduce %all
    scf.for %k = 0 to 16 { tt.store %q[%k], (tile.reload %slots[%k] - %m) }
    ```
  }];
  let dependentDialects = [
    "::kiln::tile::TileDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect"];
}

def AlignRowsPass : KernelPass<"tile-align-rows"> {
  let summary = "Align and widen the rows that a kernel walks";
  let description = [{
    Works on an axis that meets only elementwise ops, memory accesses and
    reductions, and so can be renumbered. The accesses' priorities say which
    misalignment, known at run time, it is renumbered by.

    - A reduction loop starts early by that much. With `widen`, it also takes
      tiles that give each thread one whole vector, be they longer or shorter.
    - Any other axis is rotated. With `peel`, the vectors that the row's ends cut
      go to a small second tile.

    ```mlir
    scf.for %i = 0 to %n step 1024 { tt.load %row + %i + %r, (%i + %r < %n) }
    ```

    becomes

    ```mlir
    %shift = misalignment of %row
    scf.for %k = 0 to ceildiv(%n + %shift, 1024) {
      %i = %k * 1024 - %shift
      tt.load %row + %i + %r, (%i + %r <u %n)
    }
    ```
  }];
}

def VersionBoundariesPass : KernelPass<"tile-version-boundaries"> {
  let summary = "Give tiles that lie wholly in bounds a path without masks";
  let description = [{
    Applies to the straight-line block of an access whose plan has `version`. A
    scalar test of the tile's corners picks the path.

    ```mlir
    tt.store %p, %x, (%start + %r < %n) {tile.plan = #tile.op_plan<version>}
    ```

    becomes

    ```mlir
    scf.if (%start < %n - 1023) { tt.store %p, %x }
    else { tt.store %p, %x, (%start + %r < %n) }
    ```
  }];
}

def PreloadLoopsPass : KernelPass<"tile-preload-loops"> {
  let summary = "Load the rows of many iterations as one tile";
  let description = [{
    A loop that takes one short row at a time would wait for memory in each
    iteration. It now waits once for each group of iterations.

    ```mlir
    scf.for %i = 0 to %n {
      %row = tt.load %rows[%i]
    } {tile.plan = #tile.op_plan<preload = 16>}
    ```

    becomes

    ```mlir
    %copy = tile.shared_alloc
    scf.for %first = 0 to %end step 16 {
      tile.copy_async %rows[%first + %range] to %copy[%range]
      tile.wait_copies
      scf.for %i = 0 to 16 { %row = tt.load %copy[%i] }
    }
    scf.for %i = %end to %n { %row = tt.load %rows[%i] }
    ```

    A loop that is never longer than one group just gets a masked copy before it.
  }];
}

def UnrollLoopsPass : KernelPass<"tile-unroll-loops"> {
  let summary = "Unroll loops that only read, to keep more loads in flight";
  let description = [{
    The original loop stays, for the iterations that are left.

    ```mlir
    scf.for %i = 0 to %n step 256 { body(%i) } {tile.plan = #tile.op_plan<unroll = 2>}
    ```

    becomes

    ```mlir
    scf.for %i = 0 to %end step 512 { body(%i); body(%i + 256) }
    scf.for %i = %end to %n step 256 { body(%i) }
    ```
  }];
}

def MakePersistentPass : KernelPass<"tile-make-persistent"> {
  let summary = "Make each block run one program after another";
  let description = [{
    The launch plan then starts only the blocks that are resident together, and
    passes the caller's grid as parameters. With `persistent`,

    ```mlir
    body(tt.get_program_id x)
    ```

    becomes

    ```mlir
    scf.for %round = 0 to %rounds { body(%round * %blocks + %block) }
    ```

    In odd rounds the blocks count from the other end, which evens out work that
    grows with a program's number.
  }];
}

def OrderProgramsPass : KernelPass<"tile-order-programs"> {
  let summary = "Start the longest programs first";
  let description = [{
    A chip starts blocks in order, and the last long one keeps it waiting. So
    within each `window` of programs, the rows of the grid take turns. With a
    grid of 3x2, a window of 6 and `descending`, the programs

    ```
    (0, 0) (1, 0) (2, 0) (0, 1) (1, 1) (2, 1)
    ```

    start as

    ```
    (2, 0) (2, 1) (1, 0) (1, 1) (0, 0) (0, 1)
    ```
  }];
}
