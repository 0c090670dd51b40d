//===- Simplify.td - One spelling for each thing -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

def UpliftWhileLoopsPass : KernelPass<"tile-uplift-while-loops"> {
  let summary = "Turn counted while loops into scf.for";
  let description = [{
    A loop is counted if its test has no effects, and compares a value that each
    iteration moves by the same amount with one that stays. A loop that polls
    memory is not.

    ```mlir
    scf.while (%k = %c0) : (i32) -> i32 {
      %more = arith.cmpi slt, %k, %n : i32
      scf.condition(%more) %k : i32
    } do {
    ^bb0(%k: i32):
      "use"(%k)
      %next = arith.addi %k, %c64 : i32
      scf.yield %next : i32
    }
    ```

    becomes, once its dead code is gone,

    ```mlir
    scf.for %k = %c0 to %n step %c64 : i32 {
      "use"(%k)
    }
    ```

    The analyses take it that the counter of an `scf.for` does not overflow. So
    if the step is not a power of two, or the loop counts down, the body goes on
    reading a carried value, which wraps around as it did before.
  }];
}

def NestFlattenedLoopsPass : KernelPass<"tile-nest-flattened-loops"> {
  let summary = "Turn a loop with a cyclic counter into a nest of two";
  let description = [{
    Persistent kernels flatten their loops by hand, so that one pipeline spans
    all tiles. The inner loop of a nest is what later passes can pipeline. With
    `%k` running from 0 to `%last` again and again,

    ```mlir
    scf.for %i = %c0 to %n step %c1 iter_args(%row = %none, ...) {
      %own = scf.if %k_is_0 -> i32 { "prologue" } else { scf.yield %row : i32 }
      "body"(%own, %k)
      scf.if %k_is_last { "epilogue" }
    }
    ```

    becomes

    ```mlir
    scf.for %round = %c0 to %rounds step %c1 {
      %own = "prologue"
      scf.for %k = %c0 to %trips step %c1 { "body"(%own, %k) }
      scf.if %is_whole { "epilogue" }
    }
    ```

    Only the last round can be cut short.
  }];
}

def StepCountedLoopsPass : KernelPass<"tile-step-counted-loops"> {
  let summary = "Make the loops that walk a row count its elements";
  let description = [{
    The passes for rows look for a counter that steps by the tile's length.

    ```mlir
    %padded = arith.addi %n, %c1023 : i32
    %tiles = arith.divsi %padded, %c1024 : i32
    scf.for %i = %c0 to %tiles step %c1 : i32 {
      %start = arith.muli %i, %c1024 : i32
      "use"(%start)
    }
    ```

    becomes

    ```mlir
    %end = arith.select %padded_fits, %n, %c0 : i32
    scf.for %start = %c0 to %end step %c1024 : i32 {
      "use"(%start)
    }
    ```

    The select keeps the loop empty where `%padded` overflows. A carried offset
    that moves with the counter is computed from it. Loops with a dot stay as
    they are.
  }];
}

def ScalarizePagesPass : KernelPass<"tile-scalarize-pages"> {
  let summary = "Load a page's number or scale once where a tile lies in one page";
  let description = [{
    Paged attention looks up a page for each row of a tile. If they all get the
    same, the tile is a box at a loaded place. With `%rows` being 64 rows from a
    multiple of 64, in a loop with a dot,

    ```mlir
    %pages = tt.load (%table + %rows / 128) : tensor<64x!tt.ptr<i32>>
    %within = arith.remsi %rows, 128
    ```

    becomes

    ```mlir
    %page = tt.load (%table + %first / 128) : !tt.ptr<i32>
    %pages = tt.splat %page
    %within = arith.subi %rows, (tt.splat (%first - %first % 128))
    ```
  }];
}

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
    So a sum does not get the flag if it leads to an exponential, comes from a
    maximum, or takes an input away and is stored, unless its addend is a constant
    or a choice of constants. Nor does a sum that leads to one of those, or to a
    maximum: another pass over the row, or another kernel, must find the same
    bits. All other sums get it.

    ```mlir
    %t = arith.subf %scaled, %max : tensor<64x64xf32>
    %p = math.exp2 %t : tensor<64x64xf32>
    %l = arith.addf %rescaled, %sum fastmath<contract> : tensor<64xf32>
    ```

    It also applies to kernels in the `gpu` dialect.
  }];
}

def WidenAccumulatorsPass : KernelPass<"tile-widen-accumulators"> {
  let summary = "Carry a loop's f16 accumulator as f32";
  let description = [{
    Tensor cores add in f32. If only its dot sees the accumulator, it is rounded
    once, after the loop, and can stay in flight meanwhile.

    ```mlir
    %sum = scf.for ... iter_args(%c = %zero) -> (tensor<64x64xf16>) {
      %d = tt.dot %a, %b, %c
    ```

    becomes

    ```mlir
    %start = arith.extf %zero
    %wide = scf.for ... iter_args(%c = %start) -> (tensor<64x64xf32>) {
      %d = tt.dot %a, %b, %c
    ...
    %sum = arith.truncf %wide
    ```
  }];
}

def RecognizeExtremesPass : KernelPass<"tile-recognize-extremes"> {
  let summary = "Turn compare-and-select reductions into minima and maxima";
  let description = [{
    The two differ only in the sign of a zero, which the order of a reduction
    leaves open anyway. So this applies only in combiners, and to accumulators
    that end in a reduction. A constant positive factor moves from the operand
    of such a reduction to its result.

    Elsewhere, the logic by which a select orders two floats shrinks to two
    comparisons. That of an argmax becomes `a >= b | isnan(a)`.
  }];
}

def ForwardLoadsPass : KernelPass<"tile-forward-loads"> {
  let summary = "Take what a load would read from an earlier one with a wider mask";
  let description = [{
    Inductor loads a tile again for each part of a concatenation.

    ```mlir
    %x = tt.load %p, %inside
    %y = tt.load %p, (%inside & %left), %other
    ```

    becomes

    ```mlir
    %x = tt.load %p, %inside
    %y = arith.select (%inside & %left), %x, %other
    ```

    If all that is computed from `%y` is dropped where `%left` is false, the
    select leaves that out, and the two parts can share their work.
  }];
}

def PredicateLoadsPass : KernelPass<"tile-predicate-loads"> {
  let summary = "Give a loop's loads masks in place of the branches around them";
  let description = [{
    A load in a branch cannot run ahead of its iteration. In a loop without
    dots that loads such a tile anyway,

    ```mlir
    %y = scf.if %has_previous { yield f(tt.load %p) } else { yield %zeros }
    ```

    becomes

    ```mlir
    %x = tt.load %p, splat(%has_previous)
    %y = scf.if %has_previous { yield f(%x) } else { yield %zeros }
    ```
  }];
}

def SimplifyIndicesPass : KernelPass<"tile-simplify-indices"> {
  let summary = "Move 64-bit arithmetic from a tile's elements to scalars";
  let description = [{
    Applies to the offsets of pointers, and to tests for equality. The pass also
    turns a mask that is converted to floats into a select of one or zero.
  }];
}

def FoldBoundsPass : KernelPass<"tile-fold-bounds"> {
  let summary = "Fold the comparisons that the ranges of indices decide";
  let description = [{
    A loop whose body branches on being the first iteration has that one peeled,
    so the rest is straight-line code.

    ```mlir
    scf.for %i = 0 to 1024 step 32 {
      %x = tt.load %p, (%i + range(32) < 1024)
      %mean = scf.if (%i == 0) { first(%x) } else { next(%x) }
    }
    ```

    becomes

    ```mlir
    first(tt.load %p)
    scf.for %i = 32 to 1024 step 32 { next(tt.load %p) }
    ```
  }];
}

def FlushSmallTermsPass : KernelPass<"tile-flush-small-terms"> {
  let summary = "Let a softmax's denominator leave out its subnormal terms";
  let description = [{
    The row's maximum gives that sum a term of one, beside which they are lost
    anyway. The maximum may be the tile's, a running one, or an earlier loop's.

    ```mlir
    %sum = tt.reduce add (math.exp (%x - tt.reduce max %x))
    ```

    becomes

    ```mlir
    %sum = tt.reduce add (math.exp (%x - tt.reduce max %x) fastmath<afn>)
    ```
  }];
}

def ConvertSmallIntegersPass : KernelPass<"tile-convert-small-integers"> {
  let summary = "Convert quantised integers to floats through their bits";
  let description = [{
    Conversion instructions are slow, and take one element at a time. An integer
    that is known to fit the significand can be put there instead. With `%x` and
    `%zero` from 0 to 15,

    ```mlir
    %w = arith.sitofp (arith.subi %x, %zero) : tensor<32xi32> to tensor<32xf16>
    ```

    becomes, as 0x6400 is 1024.0,

    ```mlir
    %w = arith.subf (bitcast (%x + 0x6400)), (bitcast (%zero + 0x6400))
    ```
  }];
}
