//===- TilePipeline.td - Tiles that a copy engine moves ----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td. A kernel with `tile.feeders` has so many subgroups after
// those that hold its tiles. One of their threads, the leader, runs ahead of the
// workers and fills queues of shared tiles.
//
//===----------------------------------------------------------------------===//

def Tile_PipelineType : TypeDef<Tile_Dialect, "Pipeline"> {
  let mnemonic = "pipeline";
  let summary = "a ring of shared tiles, with the barriers that guard it";
}

def Tile_PingPongType : TypeDef<Tile_Dialect, "PingPong"> {
  let mnemonic = "ping_pong";
  let summary = "the right to start products, which goes round";
}

def Tile_TensorMap
    : Type<CPred<"::kiln::simt::isPointerTo($_self, ::kiln::simt::genericSpace)">,
           "tensor map">,
      BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;

class Tile_OrderedOp<string mnemonic>
    : Tile_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]>;

def Tile_PipelineOp : Tile_OrderedOp<"pipeline"> {
  let summary = "An empty queue with room for `stages` tiles of `bytes`";
  let description = [{
    ```mlir
    %queue = tile.pipeline 4 of 16384
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages,
                       ConfinedAttr<I32Attr, [IntPositive]>:$bytes);
  let results = (outs Tile_PipelineType:$result);
  let assemblyFormat = "$stages `of` $bytes attr-dict";
}

def Tile_PingPongOp : Tile_OrderedOp<"ping_pong"> {
  let summary = "Turns for teams of so many `subgroups`, starting with the first";
  let description = [{
    While one team uses the matrix units, the others do the rest of their work.

    ```mlir
    %turns = tile.ping_pong 4
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPowerOf2]>:$subgroups);
  let results = (outs Tile_PingPongType:$result);
  let assemblyFormat = "$subgroups attr-dict";
}

def Tile_SpecializeWarpsOp : Tile_OrderedOp<"specialize_warps"> {
  let summary = "Tells each thread its role";
  let description = [{
    All threads of the block meet here, after the queues and turns are made.

    ```mlir
    %isWorker, %isLeader = tile.specialize_warps
    ```
  }];
  let results = (outs I1:$isConsumer, I1:$isProducer);
  let assemblyFormat = "attr-dict";
}

def Tile_TMALoadOp : Tile_OrderedOp<"tma_load"> {
  let summary = "Waits for room in a queue, and starts to copy a tile there";
  let description = [{
    The tile has `extent` along the map's first two dimensions, and is made of
    whole boxes. An empty one only tells the takers how far the pusher has come.

    ```mlir
    tile.tma_load %map[%column, %row] extent [256, 64] to %queue
    ```
  }];
  let arguments = (ins Tile_TensorMap:$map, Variadic<I32>:$coordinates,
                       ConfinedAttr<DenseI32ArrayAttr,
                                    [DenseArrayCount<2>]>:$extent,
                       Tile_PipelineType:$pipeline);
  let assemblyFormat = [{
    $map `[` $coordinates `]` `extent` $extent `to` $pipeline attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_ConsumerWaitOp : Tile_OrderedOp<"consumer_wait"> {
  let summary = "Waits for the next tile of a queue";
  let description = [{
    ```mlir
    %tile = tile.consumer_wait %queue : !shared
    ```
  }];
  let arguments = (ins Tile_PipelineType:$pipeline);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$pipeline attr-dict `:` qualified(type($result))";
}

def Tile_ConsumerReleaseOp : Tile_OrderedOp<"consumer_release"> {
  let summary = "Gives back the oldest tile that was taken from a queue";
  let arguments = (ins Tile_PipelineType:$pipeline);
  let assemblyFormat = "$pipeline attr-dict";
}

def Tile_PingPongWaitOp : Tile_OrderedOp<"ping_pong_wait"> {
  let summary = "Waits for the team's turn";
  let arguments = (ins Tile_PingPongType:$pingPong);
  let assemblyFormat = "$pingPong attr-dict";
}

def Tile_PingPongArriveOp : Tile_OrderedOp<"ping_pong_arrive"> {
  let summary = "Hands the turn to the next team";
  let arguments = (ins Tile_PingPongType:$pingPong);
  let assemblyFormat = "$pingPong attr-dict";
}

def Tile_TMAStoreOp : Tile_OrderedOp<"tma_store"> {
  let summary = "Stores a matrix by the copy engine";
  let description = [{
    Each subgroup holds whole boxes, and passes them through its own two of the
    shared ones in `staging`. The stores land by the next such op, or by
    `simt.await_boxes`.

    ```mlir
    tile.tma_store %sums through %staging to %map[%column, %row]
        : tensor<128x256xbf16, #layout>, !shared
    ```
  }];
  let arguments = (ins TT_Tile:$source, Tile_SharedType:$staging,
                       Tile_TensorMap:$map, Variadic<I32>:$coordinates);
  let assemblyFormat = [{
    $source `through` $staging `to` $map `[` $coordinates `]` attr-dict
    `:` type($source) `,` qualified(type($staging))
  }];
  let hasVerifier = 1;
}
