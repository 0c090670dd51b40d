//===- TTMemoryOps.td - Loads, stores and atomics ----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTMEMORYOPS_TD
#define KILN_DIALECT_TT_IR_TTMEMORYOPS_TD

include "kiln/Dialect/TT/IR/TTEnums.td"
include "kiln/Dialect/TT/IR/TTInterfaces.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar TT_CacheAttr =
    DefaultValuedAttr<TT_CacheModifier, "::kiln::tt::CacheModifier::None">;
defvar TT_EvictAttr =
    DefaultValuedAttr<TT_EvictionPolicy, "::kiln::tt::EvictionPolicy::Normal">;
defvar TT_BoundaryCheckAttr =
    DefaultValuedAttr<DenseI32ArrayAttr, "::llvm::ArrayRef<int32_t>{}">;
defvar TT_CacheHintsFormat = [{
  oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict)
}];

defvar TT_AtomicAccessMethods = [{
  std::optional<Ordering> getAtomicOrdering() { return getSem(); }
  bool isPoll() { return !getResult().use_empty(); }
}];

def TT_LoadOp : TT_Op<"load", [
    AttrSizedOperandSegments, TT_AccessOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    TypesMatchWith<"result has the type that ptr points to", "ptr", "result",
                   "::kiln::tt::getPointeeType($_self)">,
    TT_MaskOf<"ptr">, TT_PointeeOf<"ptr", "other">]> {
  let summary = "Reads memory";
  let description = [{
    Where `mask` is false, memory is not read and the result is `other`, or zero
    without it. A block pointer takes no mask: `boundaryCheck` lists the
    dimensions along which it may leave its tensor, and `padding` is read there.

    ```mlir
    %x = tt.load %p, %mask, %other evictionPolicy = evict_last
        : tensor<64x!tt.ptr<f32>>
    ```
  }];
  let arguments = (ins TT_Address:$ptr, Optional<TT_BoolLike>:$mask,
                       Optional<TT_Value>:$other,
                       TT_BoundaryCheckAttr:$boundaryCheck,
                       OptionalAttr<TT_Padding>:$padding,
                       TT_CacheAttr:$cache, TT_EvictAttr:$evict,
                       DefaultValuedAttr<BoolAttr, "false">:$isVolatile);
  let results = (outs TT_Value:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$ptr, CArg<"::mlir::Value", "{}">:$mask,
                   CArg<"::mlir::Value", "{}">:$other,
                   CArg<"CacheModifier", "CacheModifier::None">:$cache,
                   CArg<"EvictionPolicy", "EvictionPolicy::Normal">:$evict,
                   CArg<"bool", "false">:$isVolatile), [{
      build($_builder, $_state, ptr, mask, other, ::llvm::ArrayRef<int32_t>(),
            PaddingAttr(), cache, evict, isVolatile);
    }]>
  ];
  let assemblyFormat = !strconcat("$ptr (`,` $mask^)? (`,` $other^)?",
      TT_CacheHintsFormat, "attr-dict `:` type($ptr)");
  let extraClassDeclaration = [{
    bool isPoll() { return getIsVolatile(); }
    /// Whether the elements that the mask leaves out have only zero bits.
    bool fillsWithZeros();
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_StoreOp : TT_Op<"store", [
    TT_AccessOpInterface, TT_PointeeOf<"ptr", "value">, TT_MaskOf<"ptr">]> {
  let summary = "Writes memory";
  let description = [{
    Where `mask` is false, memory is not written. A block pointer takes
    `boundaryCheck` in place of a mask, as in `tt.load`.

    ```mlir
    tt.store %p, %x, %mask : tensor<64x!tt.ptr<f32>>
    ```
  }];
  let arguments = (ins Arg<TT_Address, "", [MemWrite]>:$ptr, TT_Value:$value,
                       Optional<TT_BoolLike>:$mask,
                       TT_BoundaryCheckAttr:$boundaryCheck,
                       TT_CacheAttr:$cache, TT_EvictAttr:$evict);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$ptr, "::mlir::Value":$value), [{
      build($_builder, $_state, ptr, value, ::mlir::Value());
    }]>,
    OpBuilder<(ins "::mlir::Value":$ptr, "::mlir::Value":$value,
                   "::mlir::Value":$mask, "CacheModifier":$cache,
                   CArg<"EvictionPolicy", "EvictionPolicy::Normal">:$evict), [{
      build($_builder, $_state, ptr, value, mask, ::llvm::ArrayRef<int32_t>(),
            cache, evict);
    }]>
  ];
  let assemblyFormat = !strconcat("$ptr `,` $value (`,` $mask^)?",
      TT_CacheHintsFormat, "attr-dict `:` type($ptr)");
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_AtomicRMWOp : TT_Op<"atomic_rmw", [
    TT_AccessOpInterface, AllTypesMatch<["value", "result"]>,
    TT_MaskOf<"ptr">]> {
  let summary = "Updates memory atomically";
  let description = [{
    Combines each element with memory once, and gives the old value. Where
    `mask` is false, memory is untouched and the result is zero.

    ```mlir
    %old = tt.atomic_rmw fadd, relaxed, gpu, %p, %x, %mask
        : (!tt.ptr<f32>, f32, i1) -> f32
    ```
  }];
  let arguments = (ins TT_AtomicKind:$kind,
                       Arg<TT_PtrLike, "", [MemRead, MemWrite]>:$ptr,
                       TT_NumberLike:$value, Optional<TT_BoolLike>:$mask,
                       TT_Ordering:$sem, TT_Scope:$scope);
  let results = (outs TT_NumberLike:$result);
  let assemblyFormat = [{
    $kind `,` $sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict
    `:` functional-type(operands, $result)
  }];
  let extraClassDeclaration = TT_AtomicAccessMethods;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TT_AtomicCASOp : TT_Op<"atomic_cas", [
    TT_AccessOpInterface, AllTypesMatch<["expected", "desired", "result"]>]> {
  let summary = "Compares and swaps atomically";
  let description = [{
    Writes `desired` where memory holds the bits of `expected`, and gives the
    old value.

    ```mlir
    %old = tt.atomic_cas acq_rel, gpu, %lock, %zero, %one
        : (!tt.ptr<i32>, i32, i32) -> i32
    ```
  }];
  let arguments = (ins Arg<TT_PtrLike, "", [MemRead, MemWrite]>:$ptr,
                       TT_NumberLike:$expected, TT_NumberLike:$desired,
                       TT_Ordering:$sem, TT_Scope:$scope);
  let results = (outs TT_NumberLike:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $expected `,` $desired attr-dict
    `:` functional-type(operands, $result)
  }];
  let extraClassDeclaration = TT_AtomicAccessMethods # [{
    ::mlir::Value getAccessMask() { return nullptr; }
  }];
  let hasVerifier = 1;
}

// The importer expresses the following ops by `tt.atomic_rmw`.

def TT_AtomicLoadOp : TT_Op<"atomic_load", [
    TypesMatchWith<"result has the type that ptr points to", "ptr", "result",
                   "::kiln::tt::getPointeeType($_self)">,
    TT_MaskOf<"ptr">]> {
  let summary = "Reads memory atomically";
  let description = [{
    ```mlir
    %x = tt.atomic_load acquire, gpu, %p, %mask : (!tt.ptr<i32>, i1) -> i32
    ```
  }];
  // What it acquires changes what later loads see, as a write would.
  let arguments = (ins Arg<TT_PtrLike, "", [MemRead, MemWrite]>:$ptr,
                       Optional<TT_BoolLike>:$mask,
                       TT_Ordering:$sem, TT_Scope:$scope);
  let results = (outs TT_NumberLike:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr (`,` $mask^)? attr-dict
    `:` functional-type(operands, $result)
  }];
}

def TT_AtomicStoreOp : TT_Op<"atomic_store", [TT_PointeeOf<"ptr", "value">,
                                              TT_MaskOf<"ptr">]> {
  let summary = "Writes memory atomically";
  let description = [{
    ```mlir
    tt.atomic_store release, gpu, %p, %x, %mask : !tt.ptr<i32>
    ```
  }];
  let arguments = (ins Arg<TT_PtrLike, "", [MemRead, MemWrite]>:$ptr,
                       TT_NumberLike:$value, Optional<TT_BoolLike>:$mask,
                       TT_Ordering:$sem, TT_Scope:$scope);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict `:` type($ptr)
  }];
}

def TT_AtomicPollOp : TT_Op<"atomic_poll", [
    TT_PointeeOf<"ptr", "expected">,
    TypesMatchWith<"result has the shape of ptr", "ptr", "result",
                   "::kiln::tt::getMaskType($_self)">]> {
  let summary = "Waits until memory holds a value";
  let description = [{
    Reads each element atomically until it equals `expected`, or until at least
    `timeout` nanoseconds have passed. The result says which elements did.

    ```mlir
    %seen = tt.atomic_poll acquire, gpu, %p, %one timeout %ns
        : !tt.ptr<i32>, i32 -> i1
    ```
  }];
  let arguments = (ins Arg<TT_PtrLike, "", [MemRead, MemWrite]>:$ptr,
                       TT_IntLike:$expected, Optional<I64>:$timeout,
                       TT_Ordering:$sem, TT_Scope:$scope);
  let results = (outs TT_BoolLike:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $expected (`timeout` $timeout^)? attr-dict
    `:` type($ptr) `,` type($expected) `->` type($result)
  }];
}

#endif // KILN_DIALECT_TT_IR_TTMEMORYOPS_TD
