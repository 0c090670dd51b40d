//===- SIMTBoxOps.td - TMA copies and barriers -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of SIMTOps.td. These ops serve warp specialisation on chips that have
// TMA: producer threads load the tiles that consumer threads compute with.
//
//===----------------------------------------------------------------------===//

def SIMT_MbarrierInitOp : SIMT_Op<"mbarrier_init"> {
  let summary = "Makes eight bytes of shared memory a barrier with phases";
  let description = [{
    A phase ends when it has had `count` arrivals, and all the bytes that they
    announced have been copied. Phases are numbered from zero.

    ```mlir
    simt.mbarrier_init %full, 1 if %first
    ```
  }];
  let arguments = (ins Arg<SIMT_SharedPointer, "", [MemWrite]>:$barrier,
                       ConfinedAttr<I32Attr, [IntPositive]>:$count,
                       Optional<I1>:$predicate);
  let assemblyFormat = "$barrier `,` $count (`if` $predicate^)? attr-dict";
}

def SIMT_MbarrierArriveOp : SIMT_Op<"mbarrier_arrive",
                                    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Arrives at a barrier without waiting";
  let description = [{
    The phase then also waits for TMA's copies of `bytes`. With `after_copies`,
    the arrival comes only once the thread's own asynchronous copies have landed.

    ```mlir
    simt.mbarrier_arrive %full expecting 16384
    simt.mbarrier_arrive %full after_copies
    ```
  }];
  let arguments = (ins SIMT_SharedPointer:$barrier,
                       DefaultValuedAttr<ConfinedAttr<I32Attr,
                                                      [IntNonNegative]>,
                                         "0">:$bytes,
                       Optional<I1>:$predicate, UnitAttr:$afterCopies);
  let assemblyFormat = [{
    $barrier (`expecting` $bytes^)? (`after_copies` $afterCopies^)?
    (`if` $predicate^)? attr-dict
  }];
  let hasVerifier = 1;
}

def SIMT_MbarrierWaitOp : SIMT_Op<"mbarrier_wait",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits while a barrier's current phase has the given parity";
  let description = [{
    ```mlir
    simt.mbarrier_wait %full, %parity
    ```
  }];
  let arguments = (ins SIMT_SharedPointer:$barrier, I32:$parity);
  let assemblyFormat = "$barrier `,` $parity attr-dict";
}

def SIMT_BarrierOp : SIMT_Op<"barrier", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A barrier for whole subgroups with `threads` threads in all";
  let description = [{
    Sets of threads that meet independently use different numbers `id`.
    `gpu.barrier` uses 0.

    ```mlir
    simt.barrier 1 for 256
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative,
                                              IntMaxValue<15>]>:$id,
                       ConfinedAttr<I32Attr, [IntPositive]>:$threads);
  let assemblyFormat = "$id `for` $threads attr-dict";
}

def SIMT_SubgroupBarrierOp : SIMT_Op<"subgroup_barrier",
                                     [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A barrier for the lanes of one subgroup";
  let assemblyFormat = "attr-dict";
}

def SIMT_SetRegistersOp : SIMT_Op<"set_registers",
                                  [MemoryEffects<[MemWrite]>]> {
  let summary = "Gives up registers, or takes those that others have given up";
  let description = [{
    All the subgroups that issue a matrix instruction together must execute it.

    ```mlir
    simt.set_registers 40
    simt.set_registers more 232
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntMinValue<24>,
                                              IntMaxValue<256>]>:$count,
                       UnitAttr:$more);
  let assemblyFormat = "(`more` $more^)? $count attr-dict";
}

def SIMT_LoadBoxOp : SIMT_Op<"load_box", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts to copy a box of an array to shared memory";
  let description = [{
    `map` is a parameter with a `simt.tensor_map`, and `coordinates` are those of
    the box's first element, the innermost first. Elements outside the array are
    zero. The box's bytes count towards the current phase of `barrier`.

    `multicast` is a mask of the cluster's blocks. Each of those gets the box, at
    the same place of its own shared memory, and counts it on its own barrier.

    ```mlir
    simt.load_box %map[%column, %row] to %stage signalling %full
    simt.load_box %map[%column, %row] to %stage signalling %full multicast 3
    ```
  }];
  let arguments = (ins SIMT_TensorMap:$map, Variadic<I32>:$coordinates,
                       SIMT_SharedPointer:$destination,
                       SIMT_SharedPointer:$barrier,
                       OptionalAttr<ConfinedAttr<I16Attr,
                                                 [IntPositive]>>:$multicast);
  let assemblyFormat = [{
    $map `[` $coordinates `]` `to` $destination `signalling` $barrier
    (`multicast` $multicast^)? attr-dict
  }];
  let hasVerifier = 1;
}

def SIMT_StoreBoxOp : SIMT_Op<"store_box", [MemoryEffects<[MemRead, MemWrite]>,
                                            AttrSizedOperandSegments]> {
  let summary = "Starts to copy a box of an array from shared memory";
  let description = [{
    Elements outside the array are left out.

    ```mlir
    simt.store_box %staged to %map[%column, %row] if %first
    ```
  }];
  let arguments = (ins SIMT_SharedPointer:$source, SIMT_TensorMap:$map,
                       Variadic<I32>:$coordinates, Optional<I1>:$predicate);
  let assemblyFormat = [{
    $source `to` $map `[` $coordinates `]` (`if` $predicate^)? attr-dict
  }];
  let hasVerifier = 1;
}

def SIMT_AwaitBoxesOp : SIMT_Op<"await_boxes",
                                [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for all but the thread's last `pending` TMA stores";
  let description = [{
    It waits until they have read shared memory, or until they have `landed`.

    ```mlir
    simt.await_boxes 1
    simt.await_boxes 0 landed
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       UnitAttr:$landed);
  let assemblyFormat = "$pending (`landed` $landed^)? attr-dict";
}
