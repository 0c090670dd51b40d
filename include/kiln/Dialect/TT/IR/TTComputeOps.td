//===- TTComputeOps.td - Ops that combine elements ---------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTCOMPUTEOPS_TD
#define KILN_DIALECT_TT_IR_TTCOMPUTEOPS_TD

include "kiln/Dialect/TT/IR/TTEnums.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class TT_CombiningOp<string mnemonic>
    : TT_Op<mnemonic, [RecursiveMemoryEffects, RecursivelySpeculatable,
                       SameOperandsShape]> {
  // The combiner may branch until it has been normalized.
  let regions = (region MinSizedRegion<1>:$combiner);
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

class TT_CombinerReturnOp<string mnemonic, string parent>
    : TT_Op<mnemonic, [Pure, Terminator, ReturnLike, HasParent<parent>]> {
  let summary = "Gives a combiner's results";
  let description = "```mlir\ntt." # mnemonic # " %sum : f32\n```";
  let arguments = (ins Variadic<TT_Scalar>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def TT_ReduceOp : TT_CombiningOp<"reduce"> {
  let summary = "Combines the elements along an axis";
  let description = [{
    The combiner takes one element of each source, then a second of each, and is
    associative and commutative. Sources of rank one give scalars.

    ```mlir
    %sums = "tt.reduce"(%t) <{axis = 1 : i32}> ({
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      tt.reduce.return %sum : f32
    }) : (tensor<16x64xf32>) -> tensor<16xf32>
    ```
  }];
  let arguments = (ins Variadic<TT_Tile>:$srcs, I32Attr:$axis);
  let results = (outs Variadic<TT_Value>:$result);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$srcs, "unsigned":$axis)>];
}

def TT_ReduceReturnOp : TT_CombinerReturnOp<"reduce.return", "ReduceOp">;

def TT_ScanOp : TT_CombiningOp<"scan"> {
  let summary = "Combines every prefix along an axis";
  let description = [{
    An inclusive scan, from the last element if `reverse`. The combiner takes
    the values gathered so far, then the next ones. It is associative, but need
    not be commutative.

    ```mlir
    %sums = "tt.scan"(%t) <{axis = 0 : i32, reverse = false}> ({
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      tt.scan.return %sum : f32
    }) : (tensor<64xf32>) -> tensor<64xf32>
    ```
  }];
  let arguments = (ins Variadic<TT_Tile>:$srcs, I32Attr:$axis,
                       DefaultValuedAttr<BoolAttr, "false">:$reverse);
  let results = (outs Variadic<TT_Tile>:$result);
}

def TT_ScanReturnOp : TT_CombinerReturnOp<"scan.return", "ScanOp">;

def TT_DotOp : TT_Op<"dot", [Pure, AllTypesMatch<["c", "result"]>]> {
  let summary = "Multiplies matrices and accumulates";
  let description = [{
    Computes `a * b + c`, for each index of any leading dimensions. Integers are
    signed. `inputPrecision` and `maxNumImpreciseAcc` say how much precision may
    be given up; more is always allowed.

    ```mlir
    %d = tt.dot %a, %b, %c, inputPrecision = tf32
        : tensor<64x32xf32> * tensor<32x16xf32> -> tensor<64x16xf32>
    ```
  }];
  let arguments = (ins TT_TileOf<TT_Number>:$a, TT_TileOf<TT_Number>:$b,
      TT_TileOf<TT_Number>:$c,
      DefaultValuedAttr<TT_InputPrecision,
                        "::kiln::tt::InputPrecision::IEEE">:$inputPrecision,
      DefaultValuedAttr<I32Attr, "0">:$maxNumImpreciseAcc);
  let results = (outs TT_TileOf<TT_Number>:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict
    `:` type($a) `*` type($b) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TT_DotScaledOp : TT_Op<"dot_scaled", [Pure, AttrSizedOperandSegments,
                                          AllTypesMatch<["c", "result"]>]> {
  let summary = "Multiplies block-scaled matrices and accumulates";
  let description = [{
    Like `tt.dot`, after each run of elements along K is multiplied by its
    scale. The scales of `a` are M x K/run, and those of `b` are N x K/run. An
    i8 scale `s` is 2^(s - 127), and 255 is NaN unless `fastMath` is set.

    `e2m1` operands hold two elements in a byte, the first in the low bits:
    along K if `lhs_k_pack` or `rhs_k_pack` is set, else along M or N.

    ```mlir
    %d = tt.dot_scaled %a scale %sa, %b, %c lhs = e2m1 rhs = bf16
        {fastMath = false} : tensor<32x32xi8>, tensor<32x2xi8>
        * tensor<64x16xbf16> -> tensor<32x16xf32>
    ```
  }];
  let arguments = (ins TT_TileOf<TT_Number>:$a, TT_TileOf<TT_Number>:$b,
      TT_TileOf<TT_Float>:$c, Optional<TT_TileOf<TT_Number>>:$a_scale,
      Optional<TT_TileOf<TT_Number>>:$b_scale,
      TT_ScaledFormat:$a_format, TT_ScaledFormat:$b_format,
      DefaultValuedAttr<BoolAttr, "false">:$fastMath,
      DefaultValuedAttr<BoolAttr, "true">:$lhs_k_pack,
      DefaultValuedAttr<BoolAttr, "true">:$rhs_k_pack);
  let results = (outs TT_TileOf<TT_Float>:$result);
  let assemblyFormat = [{
    $a (`scale` $a_scale^)? `,` $b (`scale` $b_scale^)? `,` $c
    `lhs` `=` $a_format `rhs` `=` $b_format attr-dict
    `:` type($a) (`,` type($a_scale)^)? `*` type($b) (`,` type($b_scale)^)?
    `->` type($result)
  }];
  let hasVerifier = 1;
}

def TT_HistogramOp : TT_Op<"histogram", [Pure, TT_MaskOf<"src">]> {
  let summary = "Counts how often each value occurs";
  let description = [{
    Element `v` of the result counts the elements equal to `v` whose mask is
    true. Values without a bin are not counted.

    ```mlir
    %counts = tt.histogram %t, %mask : tensor<1024xi32> -> tensor<64xi32>
    ```
  }];
  let arguments = (ins TT_TileOf<TT_Int>:$src, Optional<TT_TileOf<I1>>:$mask);
  let results = (outs TT_TileOf<TT_Int>:$result);
  let assemblyFormat = [{
    $src (`,` $mask^)? attr-dict `:` type($src) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TT_GatherOp : TT_Op<"gather", [Pure]> {
  let summary = "Picks elements of a tile along an axis";
  let description = [{
    With `axis = 0`, `result[i, j]` is `src[indices[i, j], j]`. An index outside
    the source gives an unspecified value. `efficient_layout` is ignored.

    ```mlir
    %g = tt.gather %t[%indices] {axis = 0 : i32}
        : (tensor<16x32xf32>, tensor<64x32xi32>) -> tensor<64x32xf32>
    ```
  }];
  let arguments = (ins TT_Tile:$src, TT_TileOf<TT_Int>:$indices, I32Attr:$axis,
                       UnitAttr:$efficient_layout);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = [{
    $src `[` $indices `]` attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

#endif // KILN_DIALECT_TT_IR_TTCOMPUTEOPS_TD
