//===- Simplify.td - One spelling for each thing -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Passes.td.
//
//===----------------------------------------------------------------------===//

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
