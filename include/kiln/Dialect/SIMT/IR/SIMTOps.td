//===- SIMTOps.td - Operations of the simt dialect ---------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_IR_SIMTOPS_TD
#define KILN_DIALECT_SIMT_IR_SIMTOPS_TD

include "kiln/Dialect/SIMT/IR/SIMTBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class SIMT_Op<string mnemonic, list<Trait> traits = []>
    : Op<SIMT_Dialect, mnemonic, traits>;

class SIMT_PointerTo<string space, string summary>
    : Type<CPred<"::kiln::simt::isPointerTo($_self, ::kiln::simt::" # space # ")">,
           summary, "::mlir::LLVM::LLVMPointerType">,
      BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext(), "
                    "::kiln::simt::" # space # ")">;

def SIMT_GlobalPointer : SIMT_PointerTo<"globalSpace", "global pointer">;
def SIMT_SharedPointer : SIMT_PointerTo<"sharedSpace", "shared pointer">;
def SIMT_ClusterPointer : SIMT_PointerTo<"clusterSpace", "cluster pointer">;
def SIMT_TensorMap : SIMT_PointerTo<"genericSpace", "tensor map">;
def SIMT_Pointer : AnyTypeOf<[SIMT_GlobalPointer, SIMT_SharedPointer], "",
                             "::mlir::LLVM::LLVMPointerType">;
def SIMT_ReadablePointer
    : AnyTypeOf<[SIMT_Pointer, SIMT_ClusterPointer], "",
                "::mlir::LLVM::LLVMPointerType">;

class SIMT_ScalarOrVectorOf<list<Type> elements>
    : AnyTypeOf<!listconcat(elements,
                            [FixedVectorOfRankAndType<[1], elements>])>;

def SIMT_Float8 : Type<CPred<"$_self.isFloat(8)">, "8-bit float">;
def SIMT_Data : SIMT_ScalarOrVectorOf<[I8, I16, I32, I64, SIMT_Float8, F16, BF16,
                                       F32, F64]>;
def SIMT_Numbers : SIMT_ScalarOrVectorOf<[AnySignlessInteger, AnyFloat]>;
def SIMT_AtomicData : AnyTypeOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>;
def SIMT_UpdateData : AnyTypeOf<[SIMT_AtomicData,
                                 FixedVectorOfRankAndType<[1], [F16, BF16, F32]>]>;

defvar SIMT_CacheArg =
    DefaultValuedAttr<SIMT_CacheHintAttr, "::kiln::simt::CacheHint::None">;
defvar SIMT_EvictArg =
    DefaultValuedAttr<SIMT_EvictionAttr, "::kiln::simt::Eviction::Normal">;
defvar SIMT_CustomEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

def SIMT_LoadOp : SIMT_Op<"load", [
    AttrSizedOperandSegments, SIMT_CustomEffects,
    OptionalTypesMatchWith<"`other` has the result's type", "result", "other",
                           "$_self">]> {
  let summary = "One load instruction";
  let description = [{
    Reads up to 16 bytes from an address that is a multiple of their number.
    Where `predicate` is false nothing is read, and the result is `other`.
    `prefetching` hints that the memory around the address is soon read too.

    ```mlir
    %v = simt.load %p if %inside else %zero evict first
        : !llvm.ptr<1> -> vector<8xbf16>
    ```
  }];
  let arguments = (ins SIMT_ReadablePointer:$ptr, Optional<I1>:$predicate,
                       Optional<SIMT_Data>:$other, SIMT_CacheArg:$cache,
                       SIMT_EvictArg:$evict, UnitAttr:$isVolatile,
                       UnitAttr:$prefetching);
  let results = (outs SIMT_Data:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$ptr), [{
      build($_builder, $_state, type, ptr, ::mlir::Value(), ::mlir::Value());
    }]>];
  let assemblyFormat = [{
    (`volatile` $isVolatile^)? $ptr (`if` $predicate^)? (`else` $other^)?
    oilist(`cache` $cache | `evict` $evict | `prefetching` $prefetching)
    attr-dict `:` qualified(type($ptr)) `->` type($result)
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def SIMT_PrefetchOp : SIMT_Op<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Brings the line at an address into the device's cache";
  let description = [{
    It changes no result, and nothing waits for it.

    ```mlir
    simt.prefetch %p if %inside : !llvm.ptr<1>
    ```
  }];
  let arguments = (ins SIMT_Pointer:$ptr, Optional<I1>:$predicate);
  let assemblyFormat =
      "$ptr (`if` $predicate^)? attr-dict `:` qualified(type($ptr))";
}

def SIMT_StoreOp : SIMT_Op<"store"> {
  let summary = "One store instruction";
  let description = [{
    Writes up to 16 bytes to an address that is a multiple of their number,
    unless `predicate` is false.

    ```mlir
    simt.store %p, %v if %inside cache cs : !llvm.ptr<1>, vector<4xf32>
    ```
  }];
  let arguments = (ins Arg<SIMT_Pointer, "", [MemWrite]>:$ptr, SIMT_Data:$value,
                       Optional<I1>:$predicate, SIMT_CacheArg:$cache,
                       SIMT_EvictArg:$evict);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$ptr, "::mlir::Value":$value), [{
      build($_builder, $_state, ptr, value, ::mlir::Value());
    }]>];
  let assemblyFormat = [{
    $ptr `,` $value (`if` $predicate^)? oilist(`cache` $cache | `evict` $evict)
    attr-dict `:` qualified(type($ptr)) `,` type($value)
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def SIMT_AtomicRMWOp : SIMT_Op<"atomic_rmw", [
    SIMT_CustomEffects, AllTypesMatch<["value", "result"]>]> {
  let summary = "Atomic read, modify and write";
  let description = [{
    Combines `value` into memory, and yields what was there before. Where
    `predicate` is false nothing happens, and the result is zero. `fadd` takes
    floats, `exch` any type, and the other kinds integers. On some chips, `fadd`
    also takes an aligned vector in global memory. Each element is atomic alone.

    ```mlir
    %old = simt.atomic_rmw fadd relaxed device %p, %x if %first
        : !llvm.ptr<1>, f32
    ```
  }];
  let arguments = (ins SIMT_AtomicKindAttr:$kind, SIMT_OrderingAttr:$ordering,
                       SIMT_ScopeAttr:$scope, SIMT_Pointer:$ptr,
                       SIMT_UpdateData:$value, Optional<I1>:$predicate);
  let results = (outs SIMT_UpdateData:$result);
  let assemblyFormat = [{
    $kind $ordering $scope $ptr `,` $value (`if` $predicate^)? attr-dict
    `:` qualified(type($ptr)) `,` type($value)
  }];
  let hasVerifier = 1;
}

def SIMT_AtomicCASOp : SIMT_Op<"atomic_cas", [
    SIMT_CustomEffects, AllTypesMatch<["expected", "desired", "result"]>]> {
  let summary = "Atomic compare and swap";
  let description = [{
    Writes `desired` if memory holds the bits of `expected`, and yields what was
    there before. Where `predicate` is false nothing happens, and the result is
    zero.

    ```mlir
    %old = simt.atomic_cas acq_rel device %lock, %free, %held
        : !llvm.ptr<1>, i32
    ```
  }];
  let arguments = (ins SIMT_OrderingAttr:$ordering, SIMT_ScopeAttr:$scope,
                       SIMT_Pointer:$ptr, SIMT_AtomicData:$expected,
                       SIMT_AtomicData:$desired, Optional<I1>:$predicate);
  let results = (outs SIMT_AtomicData:$result);
  let assemblyFormat = [{
    $ordering $scope $ptr `,` $expected `,` $desired (`if` $predicate^)?
    attr-dict `:` qualified(type($ptr)) `,` type($expected)
  }];
}

def SIMT_SharedAllocOp : SIMT_Op<"shared_alloc"> {
  let summary = "A piece of the block's shared memory";
  let description = [{
    Yields the address `offset` bytes into the block's dynamic shared memory,
    whose size is the function's `simt.shared_bytes` and whose base is aligned to
    128 bytes, and to `alignment`. Allocation chooses `offset`, as a multiple of
    `alignment`. Executing the op does not change memory.

    ```mlir
    %unplaced = simt.shared_alloc 128
    %placed = simt.shared_alloc 128 at 4096
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes,
                       OptionalAttr<ConfinedAttr<I64Attr,
                                                 [IntNonNegative]>>:$offset,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [
                           IntPowerOf2, IntMaxValue<1024>]>, "16">:$alignment);
  let results = (outs Res<SIMT_SharedPointer, "", [MemAlloc]>:$result);
  let builders = [
    OpBuilder<(ins "uint64_t":$bytes), [{
      build($_builder, $_state, bytes, ::mlir::IntegerAttr());
    }]>];
  let assemblyFormat = "$bytes (`at` $offset^)? attr-dict";
}

def SIMT_CopyAsyncOp : SIMT_Op<"copy_async"> {
  let summary = "Starts a copy from global to shared memory";
  let description = [{
    Starts to copy 4, 8 or 16 naturally aligned bytes, unless `predicate` is
    false; then `fill` writes zeros. The bytes may land at any time up to the
    `simt.await_copies` that waits for them.

    A `direct` copy is the chip's direct load. All lanes of a subgroup make it
    together, and each one's destination follows that of the lane before it. A
    barrier must separate it from earlier accesses to those bytes, and the wait
    for it must be in the same function.

    ```mlir
    simt.copy_async 16, %global to %shared if %inside
    simt.copy_async direct 16, %global to %next if %inside fill
    ```
  }];
  let arguments = (ins Arg<SIMT_GlobalPointer, "", [MemRead]>:$source,
                       Arg<SIMT_SharedPointer, "", [MemWrite]>:$destination,
                       I32Attr:$bytes, Optional<I1>:$predicate, UnitAttr:$fill,
                       UnitAttr:$direct);
  let assemblyFormat = [{
    (`direct` $direct^)? $bytes `,` $source `to` $destination
    (`if` $predicate^)? (`fill` $fill^)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def SIMT_CommitCopiesOp : SIMT_Op<"commit_copies",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Makes a group of the thread's copies since the last one";
  let assemblyFormat = "attr-dict";
}

def SIMT_AwaitCopiesOp : SIMT_Op<"await_copies",
                                 [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits until the thread's asynchronous copies have landed";
  let description = [{
    Other threads see the copied bytes after a following `gpu.barrier`. With
    `pending`, it waits only for groups, and not for so many of the last.

    ```mlir
    simt.await_copies
    simt.await_copies pending 2
    ```
  }];
  let arguments = (ins OptionalAttr<ConfinedAttr<I32Attr,
                                                 [IntNonNegative]>>:$pending);
  let builders = [
    OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::IntegerAttr()); }]>];
  let assemblyFormat = "(`pending` $pending^)? attr-dict";
}

//===----------------------------------------------------------------------===//
// Computation
//===----------------------------------------------------------------------===//

def SIMT_MathOp : SIMT_Op<"math", [Pure]> {
  let summary = "A function of the math library, element by element";
  let description = [{
    `function` is spelled as in libdevice, without `__nv_`, whatever the chip.

    ```mlir
    %y = simt.math "tanhf"(%x) : (vector<4xf32>) -> vector<4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$function, Variadic<SIMT_Numbers>:$args);
  let results = (outs SIMT_Numbers:$result);
  let assemblyFormat = [{
    $function `(` $args `)` attr-dict `:` functional-type($args, $result)
  }];
  let hasVerifier = 1;
}

def SIMT_ApproximateOp : SIMT_Op<"approximate",
    [Pure, SameOperandsAndResultType] # ElementwiseMappable.traits> {
  let summary = "One instruction of the special function unit";
  let description = [{
    The result is within two units in the last place. With `ftz`, subnormal
    operands and results count as zero. Only `exp2` can go without it.

    ```mlir
    %y = simt.approximate rcp ftz %x : vector<4xf32>
    ```
  }];
  let arguments = (ins SIMT_SpecialFunctionAttr:$function, UnitAttr:$ftz,
                       AnyTypeOf<[F32, VectorOfNonZeroRankOf<[F32]>]>:$operand);
  let results = (outs AnyTypeOf<[F32, VectorOfNonZeroRankOf<[F32]>]>:$result);
  let assemblyFormat =
      "$function (`ftz` $ftz^)? $operand attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def SIMT_InlineAsmOp : SIMT_Op<"inline_asm", [SIMT_CustomEffects]> {
  let summary = "One instance of an assembly statement";
  let description = [{
    `constraints` is LLVM's list: one entry for each result, then one for each
    operand, then any clobbers. `$0` in `assembly` is the first of them. A
    vector stands for its bits, in one register. Only a `pure` statement may be
    moved, merged or dropped.

    ```mlir
    %y = simt.inline_asm pure "tanh.approx.f32 $0, $1;", "=f,f"(%x)
        : (f32) -> f32
    ```
  }];
  let arguments = (ins StrAttr:$assembly, StrAttr:$constraints, UnitAttr:$pure,
                       Variadic<AnyTypeOf<[SIMT_Numbers, SIMT_Pointer]>>:$args);
  let results = (outs Variadic<AnyTypeOf<[SIMT_Numbers, SIMT_Pointer]>>:$results);
  let assemblyFormat = [{
    (`pure` $pure^)? $assembly `,` $constraints `(` $args `)` attr-dict
    `:` functional-type($args, $results)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

def SIMT_AssertOp : SIMT_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the launch unless a condition holds";
  let description = [{
    The report has `message`, and the file and line of the op's location.

    ```mlir
    simt.assert %inside, "index out of bounds"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

def SIMT_PrintOp : SIMT_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "Prints to the host's standard output";
  let description = [{
    `format` is as for C's `printf`: `%d`, `%u` and `%x` take an `i32`, or with
    `ll` an `i64`; `%f` takes an `f64`, and `%p` a pointer.

    ```mlir
    simt.print "x[%d] = %f\n"(%i, %x : i32, f64)
    ```
  }];
  let arguments = (ins StrAttr:$format,
                       Variadic<AnyTypeOf<[I32, I64, F64, SIMT_Pointer]>>:$args);
  let assemblyFormat = "$format (`(` $args^ `:` type($args) `)`)? attr-dict";
  let hasVerifier = 1;
}

include "kiln/Dialect/SIMT/IR/SIMTBlockOps.td"
include "kiln/Dialect/SIMT/IR/SIMTClusterOps.td"
include "kiln/Dialect/SIMT/IR/SIMTBoxOps.td"
include "kiln/Dialect/SIMT/IR/SIMTMatrixOps.td"
include "kiln/Dialect/SIMT/IR/SIMTTensorMemoryOps.td"

#endif // KILN_DIALECT_SIMT_IR_SIMTOPS_TD
