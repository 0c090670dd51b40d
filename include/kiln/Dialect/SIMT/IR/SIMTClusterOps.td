//===- SIMTClusterOps.td - Blocks that work together -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of SIMTOps.td.
//
//===----------------------------------------------------------------------===//

def SIMT_ClusterBarrierOp : SIMT_Op<"cluster_barrier",
                                    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A barrier for all threads of a cluster";
  let description = [{
    It orders their accesses to all memory. The threads of a block meet at one
    op, but different blocks may be at different ones. A block's last subgroups,
    such as its producers, may end instead.
  }];
  let assemblyFormat = "attr-dict";
}

def SIMT_MapSharedOp : SIMT_Op<"map_shared", [Pure]> {
  let summary = "The same place in another block's shared memory";
  let description = [{
    `block` counts within the cluster. That block must not end before a barrier
    that follows the last access through the result.

    ```mlir
    %theirs = simt.map_shared %own, %block
    %x = simt.load %theirs : !llvm.ptr<7> -> f32
    ```
  }];
  let arguments = (ins SIMT_SharedPointer:$ptr, I32:$block);
  let results = (outs SIMT_ClusterPointer:$result);
  let assemblyFormat = "$ptr `,` $block attr-dict";
}

def SIMT_RemoteArriveOp : SIMT_Op<"remote_arrive",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Arrives at an mbarrier of any block of the cluster";
  let description = [{
    Whoever sees the phase end may overwrite the shared memory that this
    subgroup has read.

    ```mlir
    %theirs = simt.map_shared %empty, %block
    simt.remote_arrive %theirs if %first
    ```
  }];
  let arguments = (ins SIMT_ClusterPointer:$barrier, Optional<I1>:$predicate);
  let assemblyFormat = "$barrier (`if` $predicate^)? attr-dict";
}
