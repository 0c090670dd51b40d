//===- Simplify.td - One spelling for each thing -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def IsolateAxesPass : KernelPass<"tile-isolate-axes"> {
  let summary = "Give each loop its own tiles of indices";
  let description = [{
    A range that two loops share would tie their axes together, so that neither
    could be shifted or widened alone. CSE undoes this.

    ```mlir
    %r = tt.make_range {start = 0, end = 1024}
    scf.for %i ... { ... %r ... }
    scf.for %j ... { ... %r ... }
    ```

    becomes

    ```mlir
    %r = tt.make_range {start = 0, end = 1024}
    scf.for %i ... { ... %r ... }
    %s = tt.make_range {start = 0, end = 1024}
    scf.for %j ... { ... %s ... }
    ```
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

def RecognizeExtremesPass : KernelPass<"tile-recognize-extremes"> {
  let summary = "Turn compare-and-select reductions into minima and maxima";
  let description = [{
    The two differ only in the sign of a zero, which the order of a reduction
    leaves open anyway. So this applies only in combiners, and to accumulators
    that end in a reduction. A constant positive factor moves from the operand
    of such a reduction to its result.
  }];
}

def SimplifyIndicesPass : KernelPass<"tile-simplify-indices"> {
  let summary = "Move 64-bit arithmetic from a tile's elements to scalars";
  let description = [{
    Applies to the offsets of pointers, and to tests for equality. The pass also
    turns a mask that is converted to floats into a select of one or zero.
  }];
}
