//===- TTShapeOps.td - Ops that make and rearrange tiles ---*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTSHAPEOPS_TD
#define KILN_DIALECT_TT_IR_TTSHAPEOPS_TD

include "kiln/Dialect/TT/IR/TTEnums.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class TT_ShapeOp<string mnemonic, list<Trait> traits = []>
    : TT_Op<mnemonic, traits # [Pure, SameOperandsAndResultElementType]> {
  let results = (outs TT_Tile:$result);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($result)";
}

def TT_SignedI32Attr
    : TypedSignlessIntegerAttrBase<I32, "int32_t", I32Attr.summary> {
  let convertFromStorage = "$_self.getValue().getSExtValue()";
}

def TT_MakeRangeOp : TT_Op<"make_range", [Pure]> {
  let summary = "Counts from `start` up to, but without, `end`";
  let description = [{
    ```mlir
    %i = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
    ```
  }];
  let arguments = (ins TT_SignedI32Attr:$start, TT_SignedI32Attr:$end);
  let results = (outs TT_TileOf<I32>:$result);
  let builders = [
    OpBuilder<(ins "int32_t":$start, "int32_t":$end), [{
      build($_builder, $_state,
            ::mlir::RankedTensorType::get({end - start}, $_builder.getI32Type()),
            start, end);
    }]>
  ];
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def TT_SplatOp : TT_ShapeOp<"splat"> {
  let summary = "Fills a tile with a scalar";
  let description = [{
    ```mlir
    %t = tt.splat %x : f32 -> tensor<16x64xf32>
    ```
  }];
  let arguments = (ins TT_Scalar:$src);
  let hasFolder = 1;
}

def TT_UnsplatOp : TT_Op<"unsplat", [Pure,
    TypesMatchWith<"result is an element of src", "src", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "Gives the only element of a tile";
  let description = [{
    ```mlir
    %x = tt.unsplat %t : tensor<1x1xf32>
    ```
  }];
  let arguments = (ins TT_Tile:$src);
  let results = (outs TT_Scalar:$result);
  let assemblyFormat = "$src attr-dict `:` type($src)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def TT_ExpandDimsOp : TT_ShapeOp<"expand_dims"> {
  let summary = "Inserts a dimension of size one";
  let description = [{
    ```mlir
    %column = tt.expand_dims %t {axis = 1 : i32}
        : tensor<64xi32> -> tensor<64x1xi32>
    ```
  }];
  let arguments = (ins TT_Tile:$src, I32Attr:$axis);
  let builders = [OpBuilder<(ins "::mlir::Value":$src, "unsigned":$axis)>];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_BroadcastOp : TT_ShapeOp<"broadcast"> {
  let summary = "Repeats a tile along its dimensions of size one";
  let description = [{
    ```mlir
    %t = tt.broadcast %column : tensor<64x1xi32> -> tensor<64x32xi32>
    ```
  }];
  let arguments = (ins TT_Tile:$src);
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_ReshapeOp : TT_ShapeOp<"reshape"> {
  let summary = "Gives a tile another shape";
  let description = [{
    Elements keep their row-major order. `allow_reorder` and `efficient_layout`
    permit any order; Kiln keeps row-major order there too, so that results do
    not depend on layouts.

    ```mlir
    %m = tt.reshape %t : tensor<64xf32> -> tensor<8x8xf32>
    ```
  }];
  let arguments = (ins TT_Tile:$src, UnitAttr:$allow_reorder,
                       UnitAttr:$efficient_layout);
  let assemblyFormat = [{
    $src (`allow_reorder` $allow_reorder^)?
    (`efficient_layout` $efficient_layout^)? attr-dict
    `:` type($src) `->` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_TransOp : TT_ShapeOp<"trans"> {
  let summary = "Permutes dimensions";
  let description = [{
    Dimension `d` of the result is dimension `order[d]` of the source.

    ```mlir
    %u = tt.trans %t {order = array<i32: 1, 0>}
        : tensor<16x64xf32> -> tensor<64x16xf32>
    ```
  }];
  let arguments = (ins TT_Tile:$src, DenseI32ArrayAttr:$order);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$src, "::llvm::ArrayRef<int32_t>":$order)>
  ];
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

class TT_PairOp<string mnemonic> : TT_ShapeOp<mnemonic, [SameTypeOperands]> {
  let arguments = (ins TT_Tile:$lhs, TT_Tile:$rhs);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TT_CatOp : TT_PairOp<"cat"> {
  let summary = "Concatenates two tiles";
  let description = [{
    `rhs` follows `lhs` along the first dimension. Triton promises no order.

    ```mlir
    %t = tt.cat %a, %b : tensor<32xf32> -> tensor<64xf32>
    ```
  }];
}

def TT_JoinOp : TT_PairOp<"join"> {
  let summary = "Pairs two tiles along a new last dimension";
  let description = [{
    ```mlir
    %pairs = tt.join %a, %b : tensor<64xf32> -> tensor<64x2xf32>
    ```
  }];
  let arguments = (ins TT_Value:$lhs, TT_Value:$rhs);
  let builders = [OpBuilder<(ins "::mlir::Value":$lhs, "::mlir::Value":$rhs)>];
}

def TT_SplitOp : TT_ShapeOp<"split", [AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Takes apart a last dimension of size two";
  let description = [{
    The inverse of `tt.join`.

    ```mlir
    %a, %b = tt.split %pairs : tensor<64x2xf32> -> tensor<64xf32>
    ```
  }];
  let arguments = (ins TT_Tile:$src);
  let results = (outs TT_Value:$lhs, TT_Value:$rhs);
  let builders = [OpBuilder<(ins "::mlir::Value":$src)>];
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($lhs)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // KILN_DIALECT_TT_IR_TTSHAPEOPS_TD
