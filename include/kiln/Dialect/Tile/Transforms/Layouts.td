//===- Layouts.td - Instructions and layouts ---------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def FitScaledDotsPass : KernelPass<"tile-fit-scaled-dots"> {
  let summary = "Leave only the scaled dots that an instruction computes";
  let description = [{
    Where the chip has a scaled instruction that is exact for a `tt.dot_scaled`,
    its operands get that instruction's types, and both get one scale for each of
    the instruction's runs. Any other is scaled first: in bf16, or in f32 where
    bf16 would round.

    ```mlir
    %d = tt.dot_scaled %a scale %s, %b, %c lhs = e4m3 rhs = bf16
    ```

    becomes

    ```mlir
    %scaled = arith.truncf (arith.mulf (decode %a), (repeat %s))
    %d = tt.dot %scaled, %b, %c
    ```
  }];
}

def UseTensorCoresPass : KernelPass<"tile-use-tensor-cores"> {
  let summary = "Rewrite dots that the chip has instructions for as `tile.mma`";
  let description = [{
    The operands go to swizzled shared tiles, straight from global memory where
    nothing else needs them. A left operand stays in registers if it comes from
    another dot, or if the plan says so.

    ```mlir
    %a = tt.load %p
    %d = tt.dot %a, %computed, %c
    ```

    becomes

    ```mlir
    tile.async_load %p to %a
    tile.write %computed to %b
    %d = tile.mma [64, 128, 16] subgroups [2048, 4096] %a, %b, %c
    ```
  }];
}

def AssignLayoutsPass : KernelPass<"tile-assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Tiles that are combined element by element share a layout, chosen to make
    their memory accesses, reductions and conversions cheapest in all. Tiles
    computed from indices alone are rematerialised in each layout that is asked
    of them. What remains becomes `tile.convert_layout`.

    ```mlir
    %x = tt.load %rows : tensor<64x64x!tt.ptr<f32>>
    tt.store %columns, %x
    ```

    becomes

    ```mlir
    %x = tt.load %rows : tensor<64x64x!tt.ptr<f32>, #by_rows>
    %y = tile.convert_layout %x : ... -> tensor<64x64xf32, #by_columns>
    tt.store %columns, %y
    ```
  }];
}

def DeferSumsPass : KernelPass<"tile-defer-sums"> {
  let summary = "Let threads add up their parts once, after the loop";
  let description = [{
    Where a loop only adds a reduction to what it carries, each thread carries
    its own part of the sum instead. That holds for the rescaled sum of an online
    softmax too.

    ```mlir
    %total = scf.for ... iter_args(%sum = %0) { yield %sum * %factor + tt.reduce %p }
    ```

    becomes

    ```mlir
    %parts = scf.for ... iter_args(%own = %0_in_one_thread) {
      yield %own * %factor + tt.reduce %p   // over a thread's registers
    }
    %total = tt.reduce %parts
    ```
  }];
}

def RematerializeTilesPass : KernelPass<"tile-rematerialize-tiles"> {
  let summary = "Make a tile again where that is cheaper than converting it";
  let description = [{
    A shared tile can be read in any layout, a small one loaded twice, and
    arithmetic repeated on operands that are converted anyway.

    ```mlir
    %g = tile.read %gates : !shared -> tensor<64xf32, #one_each>
    %e = math.exp2 %g
    %rows = tile.convert_layout %e : ... -> tensor<64xf32, #by_rows>
    ```

    becomes

    ```mlir
    %g = tile.read %gates : !shared -> tensor<64xf32, #by_rows>
    %rows = math.exp2 %g
    ```
  }];
}
