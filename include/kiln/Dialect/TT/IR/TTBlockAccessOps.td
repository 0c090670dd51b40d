//===- TTBlockAccessOps.td - Block pointers, descriptors ---*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both address a tile-shaped block of a strided tensor.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTBLOCKACCESSOPS_TD
#define KILN_DIALECT_TT_IR_TTBLOCKACCESSOPS_TD

include "kiln/Dialect/TT/IR/TTMemoryOps.td"

def TT_MakeTensorPtrOp : TT_Op<"make_tensor_ptr", [
    Pure, AttrSizedOperandSegments,
    TypesMatchWith<"base points to the block's elements", "result", "base",
                   "::kiln::tt::getBasePointerType($_self)">]> {
  let summary = "Makes a block pointer";
  let description = [{
    The block starts at `offsets` in a tensor with the given shape and strides,
    all counted in elements. `order` lists the dimensions from the densest, and
    is only a hint.

    ```mlir
    %w = tt.make_tensor_ptr %base, [%m, %n], [%stride, %one], [%i, %j]
        {order = array<i32: 1, 0>} : <tensor<64x32xf16>>
    ```
  }];
  let arguments = (ins TT_Ptr:$base, Variadic<I64>:$shape,
                       Variadic<I64>:$strides, Variadic<I32>:$offsets,
                       DenseI32ArrayAttr:$order);
  let results = (outs TT_BlockPtr:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` `,` `[` $offsets `]` attr-dict
    `:` type($result)
  }];
  let hasVerifier = 1;
}

def TT_AdvanceOp : TT_Op<"advance", [Pure, AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Moves a block pointer by `offsets`";
  let description = [{
    ```mlir
    %next = tt.advance %w, [%zero, %step] : <tensor<64x32xf16>>
    ```
  }];
  let arguments = (ins TT_BlockPtr:$ptr, Variadic<I32>:$offsets);
  let results = (outs TT_BlockPtr:$result);
  let assemblyFormat = "$ptr `,` `[` $offsets `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TT_MakeTensorDescOp : TT_Op<"make_tensor_descriptor", [
    Pure, AttrSizedOperandSegments]> {
  let summary = "Makes a tensor descriptor";
  let description = [{
    Shape and strides count elements. Loads outside the shape give `padding`.

    ```mlir
    %d = tt.make_tensor_descriptor %base, [%m, %n], [%stride, %one]
        : <f16>, <tensor<64x32xf16>>
    ```
  }];
  let arguments = (ins TT_Ptr:$base, Variadic<I32>:$shape,
      Variadic<I64>:$strides,
      DefaultValuedAttr<TT_Padding, "::kiln::tt::Padding::Zero">:$padding);
  let results = (outs TT_TensorDescType:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict
    `:` type($base) `,` type($result)
  }];
  let hasVerifier = 1;
}

def TT_DescriptorLoadOp : TT_Op<"descriptor_load"> {
  let summary = "Reads a block through a descriptor";
  let description = [{
    The block starts at `indices`. The result has its elements in row-major
    order, and may lack its dimensions of size one.

    ```mlir
    %x = tt.descriptor_load %d[%i, %j]
        : !tt.tensordesc<tensor<64x32xf16>> -> tensor<64x32xf16>
    ```
  }];
  let arguments = (ins Arg<TT_TensorDescType, "", [MemRead]>:$desc,
                       Variadic<I32>:$indices,
                       TT_CacheAttr:$cache, TT_EvictAttr:$evict);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = !strconcat("$desc `[` $indices `]`", TT_CacheHintsFormat,
      "attr-dict `:` qualified(type($desc)) `->` type($result)");
  let hasVerifier = 1;
}

def TT_DescriptorStoreOp : TT_Op<"descriptor_store"> {
  let summary = "Writes a block through a descriptor";
  let description = [{
    Elements outside the tensor's shape are not written.

    ```mlir
    tt.descriptor_store %d[%i, %j], %x
        : !tt.tensordesc<tensor<64x32xf16>>, tensor<64x32xf16>
    ```
  }];
  let arguments = (ins Arg<TT_TensorDescType, "", [MemWrite]>:$desc,
                       TT_Tile:$src, Variadic<I32>:$indices);
  let assemblyFormat = [{
    $desc `[` $indices `]` `,` $src attr-dict
    `:` qualified(type($desc)) `,` type($src)
  }];
  let hasVerifier = 1;
}

def TT_DescriptorReduceOp : TT_Op<"descriptor_reduce"> {
  let summary = "Updates a block atomically through a descriptor";
  let description = [{
    Each element inside the tensor's shape is a relaxed atomic of device scope.
    `min` and `max` are unsigned if the descriptor's elements are.

    ```mlir
    tt.descriptor_reduce add, %d[%i, %j], %x
        : !tt.tensordesc<tensor<64x32xf32>>, tensor<64x32xf32>
    ```
  }];
  let arguments = (ins TT_DescriptorReduceKind:$kind,
                       Arg<TT_TensorDescType, "", [MemRead, MemWrite]>:$desc,
                       TT_Tile:$src, Variadic<I32>:$indices);
  let assemblyFormat = [{
    $kind `,` $desc `[` $indices `]` `,` $src attr-dict
    `:` qualified(type($desc)) `,` type($src)
  }];
  let hasVerifier = 1;
}

def TT_DescriptorGatherOp : TT_Op<"descriptor_gather"> {
  let summary = "Reads chosen rows through a descriptor";
  let description = [{
    The descriptor's block is one row. Row `r` of the result is the block at
    `[rows[r], column]`.

    ```mlir
    %x = tt.descriptor_gather %d[%rows, %j]
        : (!tt.tensordesc<tensor<1x32xf16>>, tensor<8xi32>, i32)
        -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Arg<TT_TensorDescType, "", [MemRead]>:$desc,
                       TT_TileOf<TT_Int>:$rows, I32:$column);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = [{
    $desc `[` $rows `,` $column `]` attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def TT_DescriptorScatterOp : TT_Op<"descriptor_scatter"> {
  let summary = "Writes chosen rows through a descriptor";
  let description = [{
    The inverse of `tt.descriptor_gather`.

    ```mlir
    tt.descriptor_scatter %d[%rows, %j], %x
        : !tt.tensordesc<tensor<1x32xf16>>, tensor<8xi32>, i32, tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Arg<TT_TensorDescType, "", [MemWrite]>:$desc,
                       TT_TileOf<TT_Int>:$rows, I32:$column, TT_Tile:$src);
  let assemblyFormat = [{
    $desc `[` $rows `,` $column `]` `,` $src attr-dict `:` type(operands)
  }];
  let hasVerifier = 1;
}

#endif // KILN_DIALECT_TT_IR_TTBLOCKACCESSOPS_TD
