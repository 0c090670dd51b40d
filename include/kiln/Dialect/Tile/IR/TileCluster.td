//===- TileCluster.td - One program in a cluster -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td.
//
//===----------------------------------------------------------------------===//

def Tile_ClusterFenceOp : Tile_Op<"cluster_fence",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders all blocks' loads before it before their writes after it";
  let description = [{
    Unlike at a `simt.cluster_barrier`, which it becomes, loads may move up
    across it.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_AllGatherOp : Tile_Op<"all_gather", [
    SameVariadicOperandSize, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "What each block of the cluster has";
  let description = [{
    Each result stacks the blocks' values of a part along a new first axis. The
    parts pass through `buffers`, which other blocks may read until the next
    barrier of the cluster. The op also orders what `tile.cluster_fence` does.

    ```mlir
    %sums = tile.all_gather %sum through %buffer
        : (tensor<8xf32>, !tt.ptr<f32, 3>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$parts, Variadic<TT_Ptr>:$buffers);
  let results = (outs Variadic<TT_Tile>:$stacks);
  let assemblyFormat = [{
    $parts `through` $buffers attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Tile_MapSharedOp : Tile_Op<"map_shared", [Pure, Elementwise]> {
  let summary = "The same places in the shared memory of other blocks";
  let description = [{
    ```mlir
    %theirs = tile.map_shared %own, %blocks
        : (tensor<4x!tt.ptr<f32, 3>>, tensor<4xi32>) -> tensor<4x!tt.ptr<f32, 7>>
    ```
  }];
  let arguments = (ins TT_TileOf<TT_Ptr>:$pointers, TT_TileOf<I32>:$blocks);
  let results = (outs TT_TileOf<TT_Ptr>:$result);
  let assemblyFormat = [{
    $pointers `,` $blocks attr-dict `:` functional-type(operands, results)
  }];
}
