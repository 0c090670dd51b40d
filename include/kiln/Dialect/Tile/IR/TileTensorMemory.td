//===- TileTensorMemory.td - tcgen05 and its memory --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td. These ops replace a `tile.mma` whose instruction accumulates
// in tensor memory, once the kernel is scheduled.
//
//===----------------------------------------------------------------------===//

def Tile_TmemType : TypeDef<Tile_Dialect, "Tmem"> {
  let mnemonic = "tmem";
  let summary = "a tile in tensor memory";
  let description = [{
    Each quarter of the 128 lanes starts with a quarter of the `rows` rows that
    one instruction takes. A row's elements are packed into consecutive columns,
    and further rows and matrices follow in further columns.

    ```mlir
    !tile.tmem<tensor<256x128xf32>, 128>
    ```
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile, "unsigned":$rows);
  let assemblyFormat = "`<` $tile `,` $rows `>`";
  let extraClassDeclaration = [{
    int64_t getColumns() const;
    /// What element `index` adds to the tile's address. Linear in `index`.
    uint32_t getOffset(IndexBits index) const;
  }];
  let genVerifyDecl = 1;
}

def Tile_HandoffType : TypeDef<Tile_Dialect, "Handoff"> {
  let mnemonic = "handoff";
  let summary = "mbarriers between the consumers and the issuer of their MMAs";
}

defvar Tile_TmemColumns = ConfinedAttr<I32Attr, [IntPowerOf2, IntMinValue<32>]>;

def Tile_TmemAllocOp : Tile_OrderedOp<"tmem_alloc"> {
  let summary = "Allocates the block's tensor memory, and yields its address";
  let description = [{
    All threads of the block meet here, after the handoffs have been created.

    ```mlir
    %memory = tile.tmem_alloc 256
    ```
  }];
  let arguments = (ins Tile_TmemColumns:$columns);
  let results = (outs I32:$address);
  let assemblyFormat = "$columns attr-dict";
}

def Tile_TmemFreeOp : Tile_OrderedOp<"tmem_free"> {
  let summary = "Frees tensor memory, once all consumers are done with it";
  let arguments = (ins I32:$address, Tile_TmemColumns:$columns);
  let assemblyFormat = "$address `,` $columns attr-dict";
}

def Tile_TmemViewOp : Tile_Op<"tmem_view", [Pure]> {
  let summary = "The tile that starts at a column, or a later stage of it";
  let description = [{
    ```mlir
    %tile = tile.tmem_view %memory at 128 [%stage] : !tmem
    ```
  }];
  let arguments = (ins I32:$address,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$column,
                       Optional<I32>:$stage);
  let results = (outs Tile_TmemType:$result);
  let assemblyFormat = [{
    $address `at` $column (` ` `[` $stage^ `]`)? attr-dict `:`
    qualified(type($result))
  }];
}

def Tile_TmemWriteOp : Tile_OrderedOp<"tmem_write"> {
  let summary = "Fills a tile in tensor memory from registers";
  let description = [{
    The source has a layout in which `tile.mma` takes it.

    ```mlir
    tile.tmem_write %c to %tile : tensor<128x128xf32, #layout>, !tmem
    ```
  }];
  let arguments = (ins TT_Tile:$source, Tile_TmemType:$destination);
  let assemblyFormat = [{
    $source `to` $destination attr-dict `:` type($source) `,`
    qualified(type($destination))
  }];
  let hasVerifier = 1;
}

def Tile_TmemReadOp : Tile_OrderedOp<"tmem_read"> {
  let summary = "The converse of `tile.tmem_write`";
  let description = [{
    ```mlir
    %d = tile.tmem_read %tile : !tmem -> tensor<128x128xf32, #layout>
    ```
  }];
  let arguments = (ins Tile_TmemType:$source);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_TmemMmaOp : Tile_Op<"tmem_mma", [MemoryEffects<[MemRead, MemWrite]>,
                                          AttrSizedOperandSegments]> {
  let summary = "Starts a dot whose accumulator is in tensor memory";
  let description = [{
    One subgroup, the issuer, executes it. It sets `c` to `a * b`, plus `c` if
    `accumulates`, by the instruction of the shape `[m, n, k]`. `scales` are as
    for `tile.mma`, and pass through the columns from the address `scratch` on.

    ```mlir
    tile.tmem_mma [128, 256, 16] %a, %b into %c plus if %later
        : !shared_a, !shared_b, !tmem
    ```
  }];
  let arguments = (ins
      ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<3>]>:$shape,
      AnyTypeOf<[Tile_TmemType, Tile_SharedType]>:$a, Tile_SharedType:$b,
      Tile_TmemType:$c, I1:$accumulates, Variadic<Tile_SharedType>:$scales,
      Optional<I32>:$scratch);
  let assemblyFormat = [{
    $shape $a `,` $b `into` $c `plus` `if` $accumulates attr-dict `:` type($a)
    `,` qualified(type($b)) `,` qualified(type($c))
    (`scales` $scales^ `through` $scratch `:` qualified(type($scales)))?
  }];
  let extraClassDeclaration = [{
    const MatrixInstruction &getInstruction();
    ::mlir::RankedTensorType getATile();
  }];
  let hasVerifier = 1;
}

def Tile_IsSubgroupOp : Tile_Op<"is_subgroup", [Pure]> {
  let summary = "Whether the thread is in the block's subgroup `number`";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$number);
  let results = (outs I1:$result);
  let assemblyFormat = "$number attr-dict";
}

def Tile_HandoffOp : Tile_OrderedOp<"handoff"> {
  let summary = "A ring of `stages` mbarriers that pass tensor memory on";
  let description = [{
    All consumers signal it, and the issuer of their MMAs waits for it. With
    `by_mma`, the issuer signals it, when its MMAs so far have finished.

    ```mlir
    %full = tile.handoff 2 by_mma
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages,
                       UnitAttr:$byMma);
  let results = (outs Tile_HandoffType:$result);
  let assemblyFormat = "$stages (`by_mma` $byMma^)? attr-dict";
}

def Tile_HandoffSignalOp : Tile_OrderedOp<"handoff_signal"> {
  let summary = "Signals the next stage of a handoff";
  let arguments = (ins Tile_HandoffType:$handoff);
  let assemblyFormat = "$handoff attr-dict";
  let hasVerifier = 1;
}

def Tile_HandoffWaitOp : Tile_OrderedOp<"handoff_wait"> {
  let summary = "Waits for the next stage of a handoff, and yields its number";
  let arguments = (ins Tile_HandoffType:$handoff);
  let results = (outs I32:$stage);
  let assemblyFormat = "$handoff attr-dict";
  let hasVerifier = 1;
}
