//===- TileMatrix.td - Shared tiles and MMAs ---------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_IR_TILEMATRIX_TD
#define KILN_DIALECT_TILE_IR_TILEMATRIX_TD

def Tile_SharedType : TypeDef<Tile_Dialect, "Shared"> {
  let mnemonic = "shared";
  let summary = "a tile in shared memory";
  let description = [{
    For each bit of an offset, counted in elements, the bits of the row-major
    index that it flips.

    ```mlir
    !tile.shared<tensor<4x4xf32>, [1, 2, 5, 10]>
    ```
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile,
                        OptionalArrayRefParameter<"::kiln::IndexBits">:$offsets);
  let assemblyFormat = "`<` $tile (`,` `[` $offsets^ `]`)? `>`";
  let extraClassDeclaration = [{
    Layout getLayout() const { return Layout::shared(getOffsets()); }
    unsigned getElementBytes() const {
      return getTile().getElementTypeBitWidth() / 8;
    }
    int64_t getBytes() const {
      return getTile().getNumElements() * getElementBytes();
    }
  }];
  let genVerifyDecl = 1;
}

def Tile_AllocOp : Tile_Op<"alloc"> {
  let summary = "Room for `stages` shared tiles, of which it yields the first";
  let description = [{
    ```mlir
    %stages = tile.alloc 3 : !shared
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$stages attr-dict `:` qualified(type($result))";
}

def Tile_ViewOp : Tile_Op<"view", [Pure]> {
  let summary = "Another stage of a shared tile, or its bytes as another tile";
  let description = [{
    ```mlir
    %current = tile.view %stages[%stage] : !shared -> !shared
    ```
  }];
  let arguments = (ins Tile_SharedType:$source, Optional<I32>:$stage);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = [{
    $source (`[` $stage^ `]`)? attr-dict `:` qualified(type($source)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_WriteOp : Tile_Op<"write"> {
  let summary = "Fills a shared tile from registers";
  let description = [{
    It may be read after `tile.wait_tiles`.

    ```mlir
    tile.write %b to %stage : tensor<32x64xf16>, !shared
    ```
  }];
  let arguments = (ins TT_Tile:$source,
                       Arg<Tile_SharedType, "", [MemWrite]>:$destination);
  let assemblyFormat = [{
    $source `to` $destination attr-dict `:` type($source) `,`
    qualified(type($destination))
  }];
  let hasVerifier = 1;
}

def Tile_ReadOp : Tile_Op<"read"> {
  let summary = "Loads a shared tile into registers, in any layout";
  let description = [{
    ```mlir
    %v = tile.read %stage : !shared -> tensor<64x64xbf16>
    ```
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$source);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_AsyncLoadOp : Tile_Op<"async_load", [TT_AccessOpInterface,
                                     TT_MaskOf<"source">]> {
  let summary = "Starts to fill a shared tile from global memory";
  let description = [{
    The elements that the mask leaves out become zero. The tile may be read
    after `tile.wait_tiles`.

    ```mlir
    tile.async_load %from to %stage if %mask : tensor<32x64x!tt.ptr<f16>>, !shared
    ```
  }];
  let arguments = (ins Arg<TT_TileOf<TT_Ptr>, "", [MemRead]>:$source,
                       Arg<Tile_SharedType, "", [MemWrite]>:$destination,
                       Optional<TT_TileOf<I1>>:$mask);
  let assemblyFormat = [{
    $source `to` $destination (`if` $mask^)? attr-dict `:` type($source) `,`
    qualified(type($destination))
  }];
  let hasVerifier = 1;
}

// As `simt.load_block` takes them, for the tile's first element.
defvar Tile_SurfaceArgs = (ins Arg<TT_Ptr, "", [MemRead]>:$base,
                               I32:$width, I32:$height, I32:$pitch,
                               I32:$x, I32:$y);
defvar Tile_SurfaceFormat =
    " $base `[` $x `,` $y `]` `of` $width `by` $height `pitch` $pitch attr-dict"
    # " `:` qualified(type($base)) ";

def Tile_LoadBlocksOp : Tile_Op<"load_blocks"> {
  let summary = "Loads an operand of an MMA from a surface";
  let description = [{
    The result has the layout of a left operand, or if `packed` or `transposed`
    that of a right one. A `transposed` tile has the surface's rows as columns.

    ```mlir
    %b = tile.load_blocks packed %base[%x, %y] of %width by %height pitch %pitch
        : !tt.ptr<f16> -> tensor<32x64xf16, #right>
    ```
  }];
  let arguments = !con(Tile_SurfaceArgs,
                       (ins UnitAttr:$packed, UnitAttr:$transposed));
  let results = (outs TT_Tile:$result);
  let assemblyFormat = !strconcat(
      "(`packed` $packed^)? (`transposed` $transposed^)?", Tile_SurfaceFormat,
      "`->` type($result)");
}

def Tile_PrefetchBlocksOp : Tile_Op<"prefetch_blocks",
                                    [MemoryEffects<[MemWrite]>]> {
  let summary = "Brings `rows` rows of `bytes` bytes of a surface into the cache";
  let arguments = !con(Tile_SurfaceArgs, (ins I32Attr:$rows, I32Attr:$bytes));
  let assemblyFormat = !strconcat("$rows `by` $bytes `,`", Tile_SurfaceFormat);
}

def Tile_CommitLoadsOp : Tile_Op<"commit_loads",
                                   [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Commits the async loads since the last commit as one group";
  let assemblyFormat = "attr-dict";
}

def Tile_WaitTilesOp : Tile_Op<"wait_tiles",
                                [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits until shared tiles are filled, for the whole program";
  let description = [{
    It waits for every `tile.write`. With `pending`, it also waits for all but
    the last `pending` groups of async loads.

    ```mlir
    tile.wait_tiles pending 1
    ```
  }];
  let arguments = (ins OptionalAttr<ConfinedAttr<I32Attr,
                                                 [IntNonNegative]>>:$pending);
  let assemblyFormat = "(`pending` $pending^)? attr-dict";
}

def Tile_MmaOp : Tile_Op<"mma", [
    AllTypesMatch<["c", "result"]>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A dot on the tensor cores";
  let description = [{
    Computes `a * b + c` by the chip's instruction of the shape `[m, n, k]`.
    `subgroups` is that part of the result's layout; the instruction fixes the
    rest, and the layouts of the operands that are in registers.

    `scales` are none, or those of `a` and of `b` as `tt.dot_scaled` takes them,
    for runs as long as the instruction's.

    With `in_flight`, the op starts its wgmmas and does not wait for them. Until
    `tile.wait_mma`, its result can only be the `c` of another such op.

    ```mlir
    %d = tile.mma [16, 8, 16] subgroups [1024, 32] %a, %b, %c
        : !shared_a, !shared_b, tensor<32x64xf32>
    ```
  }];
  let arguments = (ins
      ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<3>]>:$shape,
      DenseI32ArrayAttr:$subgroups, AnyTypeOf<[TT_Tile, Tile_SharedType]>:$a,
      AnyTypeOf<[TT_Tile, Tile_SharedType]>:$b, TT_Tile:$c,
      Variadic<Tile_SharedType>:$scales,
      UnitAttr:$inFlight);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = [{
    (`in_flight` $inFlight^)? $shape `subgroups` $subgroups $a `,` $b `,` $c
    attr-dict `:` type($a) `,` type($b) `,` type($c)
    (`scales` $scales^ `:` qualified(type($scales)))?
  }];
  let extraClassDeclaration = [{
    const MatrixInstruction &getInstruction();
    /// The contraction length, K.
    int64_t getDepth();

    /// The first elements of A and B that element `index` of the result takes.
    IndexBits getAIndex(IndexBits index);
    IndexBits getBIndex(IndexBits index);
    /// The same for the scales of A (0) or of B (1).
    IndexBits getScaleIndex(unsigned operand, IndexBits index);

    /// The layouts in which the instruction takes each matrix from registers.
    Layout getALayout();
    Layout getBLayout();
    Layout getAccumulatorLayout();
    Layout getScaleLayout(unsigned operand);
  }];
  let hasVerifier = 1;
}

def Tile_WaitMmaOp : Tile_Op<"wait_mma", [
    MemoryEffects<[MemRead, MemWrite]>,
    AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Waits for all but the last `pending` MMAs in flight";
  let description = [{
    Yields `accumulator`, which is ready for any use if `pending` is zero.

    ```mlir
    %ready = tile.wait_mma 0, %d : tensor<64x64xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       TT_Tile:$accumulator);
  let results = (outs TT_Tile:$result);
  let assemblyFormat =
      "$pending `,` $accumulator attr-dict `:` type($accumulator)";
}

#endif // KILN_DIALECT_TILE_IR_TILEMATRIX_TD
