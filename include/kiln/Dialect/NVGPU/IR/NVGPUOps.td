//===- NVGPUOps.td - Kiln's ops in the nvgpu dialect -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_NVGPU_IR_NVGPUOPS_TD
#define KILN_DIALECT_NVGPU_IR_NVGPUOPS_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/IR/OpBase.td"

// Only names MLIR's dialect, which a context cannot have twice.
def NVGPU_Dialect : Dialect {
  let name = "nvgpu";
  let cppNamespace = "::kiln::nvgpu";
  let summary = "What Kiln adds to MLIR's dialect for NVIDIA's chips";
}

class NVGPU_PointerTo<list<string> spaces, string summary>
    : Type<Or<!foreach(space, spaces, CPred<
               "::kiln::simt::isPointerTo($_self, ::kiln::simt::" # space # ")">)>,
           summary, "::mlir::LLVM::LLVMPointerType">;

def NVGPU_SharedPointer : NVGPU_PointerTo<["sharedSpace"], "shared pointer">;
def NVGPU_TensorMap : NVGPU_PointerTo<["genericSpace", "globalSpace"],
                                      "generic or global pointer">;

def NVGPU_TMALoadTiledOp : Op<NVGPU_Dialect, "tma_load_tiled", [
    AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts TMA's copy of a box of an array to shared memory";
  let description = [{
    `simt.load_box`, with all that the instruction offers. `map` is a parameter
    with a `simt.tensor_map`, or points to a `CUtensorMap` in global memory. The
    one to five `coordinates` are those of the box's first element, the
    innermost first. `policy` is an L2 cache policy, as `createpolicy` makes it.
    Where `predicate` is false, nothing happens.

    With `multicast`, the box goes to each block of the cluster whose rank's bit
    is set. There it has the offset of `destination`, and its bytes count towards
    the barrier at the offset of `barrier`.

    ```mlir
    nvgpu.tma_load_tiled %stage, %full, %map, %policy, %first, %column, %row, %both
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 2, 1>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32, i32, i16
    ```
  }];
  let arguments = (ins NVGPU_SharedPointer:$destination,
                       NVGPU_SharedPointer:$barrier, NVGPU_TensorMap:$map,
                       I64:$policy, I1:$predicate, Variadic<I32>:$coordinates,
                       Optional<I16>:$multicast);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let hasVerifier = 1;
}

#endif // KILN_DIALECT_NVGPU_IR_NVGPUOPS_TD
