//===- TilePipeline.td - Warp specialisation and TMA -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td. A warp-specialised kernel has producer subgroups after the
// consumer subgroups, which hold its tiles. The producers run ahead of the
// consumers, and fill mbarrier pipelines of shared tiles: one thread by TMA, or
// all together by asynchronous copies.
//
//===----------------------------------------------------------------------===//

def Tile_PipelineType : TypeDef<Tile_Dialect, "Pipeline"> {
  let mnemonic = "pipeline";
  let summary = "multi-buffered shared tiles, with their mbarriers";
}

def Tile_PingPongType : TypeDef<Tile_Dialect, "PingPong"> {
  let mnemonic = "ping_pong";
  let summary = "the mbarriers that order the warpgroups' MMAs";
}

def Tile_TensorMap
    : Type<CPred<"::kiln::simt::isPointerTo($_self, ::kiln::simt::genericSpace)">,
           "tensor map">,
      BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;

class Tile_OrderedOp<string mnemonic>
    : Tile_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]>;

def Tile_PipelineOp : Tile_OrderedOp<"pipeline"> {
  let summary = "An empty mbarrier pipeline of `stages` tiles of `bytes` each";
  let description = [{
    TMA fills it, or if it is `copied`, all producer threads do. If it is
    `across` the blocks of a cluster, each loads a part of every tile for all of
    them, once all have released the stage.

    ```mlir
    %pipeline = tile.pipeline 4 of 16384
    %scales = tile.pipeline copied 4 of 256
    %keys = tile.pipeline 4 of 16384 across 2
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages,
                       ConfinedAttr<I32Attr, [IntPositive]>:$bytes,
                       UnitAttr:$copied,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntPowerOf2]>,
                                         "1">:$blocks);
  let results = (outs Tile_PipelineType:$result);
  let assemblyFormat = [{
    (`copied` $copied^)? $stages `of` $bytes (`across` $blocks^)? attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_PingPongOp : Tile_OrderedOp<"ping_pong"> {
  let summary = "A ping-pong schedule for warpgroups of `subgroups` subgroups";
  let description = [{
    While one warpgroup uses the tensor cores, the others do the rest of their
    work. The first warpgroup starts.

    ```mlir
    %order = tile.ping_pong 4
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPowerOf2]>:$subgroups);
  let results = (outs Tile_PingPongType:$result);
  let assemblyFormat = "$subgroups attr-dict";
}

def Tile_SpecializeWarpsOp : Tile_OrderedOp<"specialize_warps"> {
  let summary = "Tells each thread whether it is a consumer or the first producer";
  let description = [{
    All threads of the block meet here, after the mbarriers of the pipelines and
    of the ping-pong schedule have been initialised. If the plan has
    `multicast`, those of the whole cluster do, and again at the kernel's end.

    ```mlir
    %isConsumer, %isProducer = tile.specialize_warps
    ```
  }];
  let results = (outs I1:$isConsumer, I1:$isProducer);
  let assemblyFormat = "attr-dict";
}

def Tile_TMALoadOp : Tile_OrderedOp<"tma_load"> {
  let summary = "Waits for an empty stage, and starts a TMA load into it";
  let description = [{
    The tile has `extent` along the map's first two dimensions, and is made of
    whole boxes. The blocks that share a pipeline take its rows of boxes in turn.
    An empty tile only tells the consumers how far the producer has come.

    ```mlir
    tile.tma_load %map[%column, %row] extent [256, 64] to %pipeline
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

def Tile_ProducerAcquireOp : Tile_OrderedOp<"producer_acquire"> {
  let summary = "Waits until the next stage of a copied pipeline is empty";
  let description = [{
    ```mlir
    %stage = tile.producer_acquire %pipeline : !shared
    tile.async_load %rows to %stage : tensor<64x64x!tt.ptr<f16>, #layout>, !shared
    tile.producer_commit %pipeline
    ```
  }];
  let arguments = (ins Tile_PipelineType:$pipeline);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$pipeline attr-dict `:` qualified(type($result))";
}

def Tile_ProducerCommitOp : Tile_OrderedOp<"producer_commit"> {
  let summary = "Makes the acquired stage full once the copies so far have landed";
  let arguments = (ins Tile_PipelineType:$pipeline);
  let assemblyFormat = "$pipeline attr-dict";
}

def Tile_ConsumerWaitOp : Tile_OrderedOp<"consumer_wait"> {
  let summary = "Waits until the next stage of a pipeline is full";
  let description = [{
    ```mlir
    %tile = tile.consumer_wait %pipeline : !shared
    ```
  }];
  let arguments = (ins Tile_PipelineType:$pipeline);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$pipeline attr-dict `:` qualified(type($result))";
}

def Tile_ConsumerReleaseOp : Tile_OrderedOp<"consumer_release"> {
  let summary = "Releases the consumer's oldest stage to the producer";
  let description = [{
    If the plan has `accumulator_stages`, the only consumer is the subgroup that
    issues the MMAs, and the stage is released once those have finished.
  }];
  let arguments = (ins Tile_PipelineType:$pipeline);
  let assemblyFormat = "$pipeline attr-dict";
}

def Tile_PingPongWaitOp : Tile_OrderedOp<"ping_pong_wait"> {
  let summary = "Waits until this warpgroup may issue its MMAs";
  let arguments = (ins Tile_PingPongType:$pingPong);
  let assemblyFormat = "$pingPong attr-dict";
}

def Tile_PingPongArriveOp : Tile_OrderedOp<"ping_pong_arrive"> {
  let summary = "Lets the next warpgroup issue its MMAs";
  let arguments = (ins Tile_PingPongType:$pingPong);
  let assemblyFormat = "$pingPong attr-dict";
}

def Tile_TMAStoreOp : Tile_OrderedOp<"tma_store"> {
  let summary = "Stores a matrix by TMA";
  let description = [{
    Each subgroup holds whole boxes, and passes them through its own share of
    the buffers in `staging`. Only `simt.await_boxes` waits for them to land.

    ```mlir
    tile.tma_store %acc through %staging to %map[%column, %row]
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
