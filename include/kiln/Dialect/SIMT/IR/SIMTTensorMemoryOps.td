//===- SIMTTensorMemoryOps.td - tcgen05 --------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of SIMTOps.td. These ops serve chips that have tensor memory. An address
// there is an i32, with a lane in its upper half and a column in its lower.
//
//===----------------------------------------------------------------------===//

class SIMT_TmemOp<string mnemonic, list<Trait> traits = []>
    : SIMT_Op<mnemonic, traits # [MemoryEffects<[MemRead, MemWrite]>]>;

defvar SIMT_TmemColumns = ConfinedAttr<I32Attr, [IntPowerOf2, IntMinValue<32>]>;
defvar SIMT_TmemWords =
    FixedVectorOfLengthAndType<[2, 4, 8, 16, 32, 64, 128], [I32]>;
defvar SIMT_TmemRun = ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<2>]>;

def SIMT_ElectOp : SIMT_Op<"elect", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Holds in one lane of the subgroup, the same each time";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def SIMT_TmemAllocOp : SIMT_TmemOp<"tmem_alloc"> {
  let summary = "Allocates columns, and writes their address to `slot`";
  let description = [{
    One subgroup executes it, once for the block.

    ```mlir
    simt.tmem_alloc 256 to %slot
    ```
  }];
  let arguments = (ins SIMT_TmemColumns:$columns, SIMT_SharedPointer:$slot);
  let assemblyFormat = "$columns `to` $slot attr-dict";
}

def SIMT_TmemFreeOp : SIMT_TmemOp<"tmem_free"> {
  let summary = "Frees those columns, as one subgroup must before the block ends";
  let arguments = (ins I32:$address, SIMT_TmemColumns:$columns);
  let assemblyFormat = "$address `,` $columns attr-dict";
}

def SIMT_TmemLoadOp : SIMT_TmemOp<"tmem_load"> {
  let summary = "Loads 16 lanes of tensor memory into a subgroup's registers";
  let description = [{
    Subgroup `s` reaches the lanes from `32 * (s % 4)` to 31 further on. Its
    thread `4r + c` gets run `c` of lane `r`, then that of lane `r + 8`, and so
    on for each further four runs. A run has `run` words.

    ```mlir
    %words = simt.tmem_load %address run 2 : vector<64xi32>
    ```
  }];
  let arguments = (ins I32:$address, SIMT_TmemRun:$run);
  let results = (outs SIMT_TmemWords:$result);
  let assemblyFormat = "$address `run` $run attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def SIMT_TmemStoreOp : SIMT_TmemOp<"tmem_store"> {
  let summary = "The converse of `simt.tmem_load`";
  let arguments = (ins I32:$address, SIMT_TmemWords:$value, SIMT_TmemRun:$run);
  let assemblyFormat =
      "$address `,` $value `run` $run attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def SIMT_TmemReleaseOp : SIMT_TmemOp<"tmem_release"> {
  let summary = "Ends the subgroup's loads and stores of tensor memory";
  let description = [{
    A barrier orders only those that have ended before it.
  }];
  let assemblyFormat = "attr-dict";
}

def SIMT_TmemAcquireOp : SIMT_TmemOp<"tmem_acquire"> {
  let summary = "Orders later accesses of tensor memory after earlier barriers";
  let assemblyFormat = "attr-dict";
}

def SIMT_TmemMmaOp : SIMT_TmemOp<"tmem_mma"> {
  let summary = "Starts one tcgen05.mma";
  let description = [{
    One thread executes it. `descriptor` is the PTX manual's instruction
    descriptor. Each operand in shared memory has a shared memory descriptor,
    whose start address counts from its pointer. Without one, `a` is an address
    in tensor memory, as `c` and the `scales` are.

    ```mlir
    simt.tmem_mma f16 136314896 (%a, %b as 4611756662049538048) into %c
        plus if %later : i32
    ```
  }];
  let arguments = (ins SIMT_MmaKindAttr:$kind, I32Attr:$descriptor,
                       AnyTypeOf<[I32, SIMT_SharedPointer]>:$a,
                       OptionalAttr<I64Attr>:$aDescriptor,
                       SIMT_SharedPointer:$b, I64Attr:$bDescriptor, I32:$c,
                       I1:$accumulates, Variadic<I32>:$scales);
  let assemblyFormat = [{
    $kind $descriptor ` ` `(` $a (`as` $aDescriptor^)? `,` $b `as` $bDescriptor
    `)` `into` $c `plus` `if` $accumulates (`scales` $scales^)? attr-dict `:`
    type($a)
  }];
  let hasVerifier = 1;
}

def SIMT_TmemCopyOp : SIMT_TmemOp<"tmem_copy"> {
  let summary = "Starts to copy 32 rows of 16 bytes to each quarter of the lanes";
  let description = [{
    One thread executes it, and its later MMAs see the copy.

    ```mlir
    simt.tmem_copy %scales as 70403103916032 to %address
    ```
  }];
  let arguments = (ins SIMT_SharedPointer:$source, I64Attr:$descriptor,
                       I32:$address);
  let assemblyFormat = "$source `as` $descriptor `to` $address attr-dict";
}

def SIMT_TmemCommitOp : SIMT_TmemOp<"tmem_commit"> {
  let summary = "Arrives at a barrier once the thread's MMAs have finished";
  let arguments = (ins SIMT_SharedPointer:$barrier);
  let assemblyFormat = "$barrier attr-dict";
}
