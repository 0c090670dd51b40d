//===- Tile.td - The tile dialect --------------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_IR_TILE_TD
#define KILN_DIALECT_TILE_IR_TILE_TD

include "kiln/Dialect/TT/IR/TTInterfaces.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/TensorEncoding.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::kiln::tile";
  let summary = "What tile programs need once they know their chip";
  let description = [{
    In tile IR a kernel is still made of `tt`, `arith` and `scf` ops on whole
    tiles, but each tile's type says where its elements are. This dialect has
    that layout, the planner's choices, and the ops that `tt` lacks.

    It also defines attributes of a `tt.func`:

    - `tile.plan` is its `#tile.plan`.
    - `tile.max_programs` promises a bound on the grid along each axis.
    - `tile.max_value`, on an integer argument, promises a bound on it.
    - `tile.remarks`, if present, collects what passes have to tell the user.
  }];
  let dependentDialects = ["::kiln::simt::SIMTDialect", "::kiln::tt::TTDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout", [
    DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "layout";
  let summary = "Which register of which thread holds each element";
  let description = [{
    For each bit of a register, lane and subgroup number, the bit of the
    row-major index that it sets, or zero if it chooses among copies.

    ```mlir
    tensor<4x8xf32, #tile.layout<registers [1, 16], lanes [2, 4], subgroups [8]>>
    ```
  }];
  let parameters = (ins AttrParameter<"::kiln::Layout", "",
                                      "const ::kiln::Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

def Tile_ConvertLayoutOp : Tile_Op<"convert_layout", [
    Pure, SameOperandsAndResultShape, SameOperandsAndResultElementType]> {
  let summary = "The same tile in another layout";
  let description = [{
    ```mlir
    %columns = tile.convert_layout %rows
        : tensor<64x64xf32, #rows> -> tensor<64x64xf32, #columns>
    ```
  }];
  let arguments = (ins TT_Tile:$src);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($result)";
  let hasFolder = 1;
}

def Tile_SharedAllocOp : Tile_Op<"shared_alloc"> {
  let summary = "An array in shared memory";
  let description = [{
    The array is unwritten at first, and lives until the last access through a
    pointer derived from the result. Ordinary loads and stores reach it.

    ```mlir
    %row = tile.shared_alloc 4096 : !tt.ptr<bf16, 3>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count);
  let results = (outs Res<TT_Ptr, "", [MemAlloc]>:$result);
  let assemblyFormat = "$count attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_SpillAllocOp : Tile_Op<"spill_alloc"> {
  let summary = "Room for some tiles in the private memory of their threads";
  let description = [{
    The result has the tiles' type, so that it shares their layout. Only
    `tile.spill` and `tile.reload` may use it.

    ```mlir
    %chunks = tile.spill_alloc 32 : tensor<8192xf32>
    tile.spill %tile, %chunks[%k] : tensor<8192xf32>
    %again = tile.reload %chunks[%k] : tensor<8192xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count);
  let results = (outs Res<TT_Tile, "", [MemAlloc]>:$result);
  let assemblyFormat = "$count attr-dict `:` type($result)";
}

def Tile_UsesSpillSlots : PredOpTrait<"its slots come from tile.spill_alloc",
    CPred<"getSlots().getDefiningOp<SpillAllocOp>()">>;

def Tile_SpillOp : Tile_Op<"spill", [AllTypesMatch<["tile", "slots"]>,
                                     Tile_UsesSpillSlots]> {
  let summary = "Puts a tile in a slot of a `tile.spill_alloc`";
  let arguments = (ins TT_Tile:$tile, Arg<TT_Tile, "", [MemWrite]>:$slots,
                       I32:$slot);
  let assemblyFormat = "$tile `,` $slots `[` $slot `]` attr-dict `:` type($tile)";
}

def Tile_ReloadOp : Tile_Op<"reload", [AllTypesMatch<["slots", "result"]>,
                                         Tile_UsesSpillSlots]> {
  let summary = "The tile that was last put in a slot of a `tile.spill_alloc`";
  let arguments = (ins Arg<TT_Tile, "", [MemRead]>:$slots, I32:$slot);
  let results = (outs TT_Tile:$result);
  let assemblyFormat = "$slots `[` $slot `]` attr-dict `:` type($result)";
}

def Tile_CopyAsyncOp : Tile_Op<"copy_async", [TT_AccessOpInterface,
                                              TT_MaskOf<"source">]> {
  let summary = "Starts a copy from global to shared memory";
  let description = [{
    The elements that the mask leaves out are neither read nor written. The
    others may be read after `tile.wait_copies`.

    ```mlir
    tile.copy_async %from to %to if %mask
        : tensor<256x!tt.ptr<f16>>, tensor<256x!tt.ptr<f16, 3>>
    ```
  }];
  let arguments = (ins Arg<TT_TileOf<TT_Ptr>, "", [MemRead]>:$source,
                       Arg<TT_TileOf<TT_Ptr>, "", [MemWrite]>:$destination,
                       Optional<TT_TileOf<I1>>:$mask);
  let assemblyFormat = [{
    $source `to` $destination (`if` $mask^)? attr-dict
    `:` type($source) `,` type($destination)
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch", [MemoryEffects<[MemWrite]>,
                                           TT_MaskOf<"source">]> {
  let summary = "Brings a tile into the device's cache, for a later load";
  let description = [{
    It changes no result, and takes part in no dependence.

    ```mlir
    tile.prefetch %from if %mask : tensor<64x64x!tt.ptr<f16>>
    ```
  }];
  let arguments = (ins TT_TileOf<TT_Ptr>:$source, Optional<TT_TileOf<I1>>:$mask);
  let assemblyFormat = "$source (`if` $mask^)? attr-dict `:` type($source)";
}

def Tile_WaitCopiesOp : Tile_Op<"wait_copies",
                                 [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits until all copies have landed, for the whole program";
  let assemblyFormat = "attr-dict";
}

def Tile_LoadFenceOp : Tile_Op<"load_fence",
                               [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders the loads before it before the stores after it";
  let description = [{
    Between two arguments, a store follows only the loads at its own tile index
    and those that it depends on. A pass that renumbers a tile's elements, or
    passes them through memory, adds this op to keep that order. Loads may still
    move up across it. It becomes a barrier where none is there already.

    ```mlir
    %x = tt.load %from : tensor<1024x!tt.ptr<f32>>
    tile.load_fence
    tt.store %to, %y : tensor<1024x!tt.ptr<f32>>
    ```
  }];
  let assemblyFormat = "attr-dict";
}

include "kiln/Dialect/Tile/IR/TileCluster.td"
include "kiln/Dialect/Tile/IR/TileMatrix.td"
include "kiln/Dialect/Tile/IR/TilePipeline.td"
include "kiln/Dialect/Tile/IR/TilePlan.td"
include "kiln/Dialect/Tile/IR/TileTensorMemory.td"

#endif // KILN_DIALECT_TILE_IR_TILE_TD
