//===- SIMTBase.td - The simt dialect and its enums --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_IR_SIMTBASE_TD
#define KILN_DIALECT_SIMT_IR_SIMTBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def SIMT_Dialect : Dialect {
  let name = "simt";
  let cppNamespace = "::kiln::simt";
  let summary = "What one thread's program needs beyond the upstream dialects";
  let description = [{
    SIMT IR is the program of one thread, written in `gpu`, `arith`, `math`,
    `vector` and `scf`. This dialect adds what those lack, for all vendors
    alike. Pointers are `!llvm.ptr<1>` (global memory) and `!llvm.ptr<3>`
    (shared memory).

    | attribute | on | meaning |
    | --- | --- | --- |
    | `simt.chip` | a module | the chip that the code inside is for |
    | `simt.shared_bytes` | a function | the block's dynamic shared memory |
    | `simt.min_blocks` | a function | blocks that must fit on a compute unit |
    | `simt.occupancy` | a function | its blocks wait for each other, and it is planned for this many blocks per compute unit |
    | `simt.kernel` | a function | the kernel that it is a variant of |
    | `simt.guard` | a function | when the launch plan picks this variant |
    | `simt.blocks` | a function | the blocks to launch along x, or `x; y; z`, in place of the caller's grid |
    | `simt.tiles` | a function | the shapes that a block loads and stores, for the manifest |
    | `simt.workers` | a function | the number of consumer threads of a warp-specialised kernel; they come first, and only they meet at a `gpu.barrier` |
    | `simt.segment` | a `gpu.shuffle` | only the lanes of aligned groups of this size take part together |
    | `simt.param` | an argument | what the launch plan passes for it |
    | `simt.needed_bytes` | an allocation | how much of it a launch uses |
    | `simt.tensor_map` | an argument | the tensor map that it points to |
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
  let discardableAttrs = (ins
    "::mlir::StringAttr":$chip,
    "::mlir::IntegerAttr":$shared_bytes,
    "::mlir::IntegerAttr":$min_blocks,
    "::mlir::StringAttr":$kernel,
    "::mlir::StringAttr":$guard,
    "::mlir::StringAttr":$param);
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
}

class SIMT_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = SIMT_Dialect.cppNamespace;
}

class SIMT_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<SIMT_Dialect, info, mnemonic>;

def SIMT_CacheHint : SIMT_Enum<"CacheHint", "where an access is cached", [
  I32EnumCase<"None", 0, "none">,
  I32EnumCase<"CA", 1, "ca">, // At all levels.
  I32EnumCase<"CG", 2, "cg">, // Only at the level that all blocks share.
  I32EnumCase<"CS", 3, "cs">, // Streaming: probably accessed once.
  I32EnumCase<"CV", 4, "cv">, // Fetched again by every load.
  I32EnumCase<"WB", 5, "wb">, // Written back.
  I32EnumCase<"WT", 6, "wt">, // Written through.
]>;
def SIMT_CacheHintAttr : SIMT_EnumAttr<SIMT_CacheHint, "cache">;

def SIMT_Eviction : SIMT_Enum<"Eviction", "when a cache line is evicted", [
  I32EnumCase<"Normal", 0, "normal">,
  I32EnumCase<"First", 1, "first">,
  I32EnumCase<"Last", 2, "last">,
]>;
def SIMT_EvictionAttr : SIMT_EnumAttr<SIMT_Eviction, "evict">;

def SIMT_AtomicKind : SIMT_Enum<"AtomicKind", "how an atomic combines", [
  I32EnumCase<"And", 0, "and">,
  I32EnumCase<"Or", 1, "or">,
  I32EnumCase<"Xor", 2, "xor">,
  I32EnumCase<"Add", 3, "add">,
  I32EnumCase<"FAdd", 4, "fadd">,
  I32EnumCase<"Max", 5, "max">,
  I32EnumCase<"Min", 6, "min">,
  I32EnumCase<"UMax", 7, "umax">,
  I32EnumCase<"UMin", 8, "umin">,
  I32EnumCase<"Exch", 9, "exch">,
]>;
def SIMT_AtomicKindAttr : SIMT_EnumAttr<SIMT_AtomicKind, "kind">;

def SIMT_Ordering : SIMT_Enum<"Ordering", "what an atomic orders", [
  I32EnumCase<"Relaxed", 0, "relaxed">,
  I32EnumCase<"Acquire", 1, "acquire">,
  I32EnumCase<"Release", 2, "release">,
  I32EnumCase<"AcqRel", 3, "acq_rel">,
]>;
def SIMT_OrderingAttr : SIMT_EnumAttr<SIMT_Ordering, "ordering">;

def SIMT_Scope : SIMT_Enum<"Scope", "the threads that an atomic binds", [
  I32EnumCase<"Block", 0, "block">,
  I32EnumCase<"Device", 1, "device">,
  I32EnumCase<"System", 2, "system">,
]>;
def SIMT_ScopeAttr : SIMT_EnumAttr<SIMT_Scope, "scope">;

def SIMT_SpecialFunction
    : SIMT_Enum<"SpecialFunction", "what an instruction approximates", [
  I32EnumCase<"Exp2", 0, "exp2">,
  I32EnumCase<"Rcp", 1, "rcp">,
  I32EnumCase<"Rsqrt", 2, "rsqrt">,
  I32EnumCase<"Sqrt", 3, "sqrt">,
]>;
def SIMT_SpecialFunctionAttr : SIMT_EnumAttr<SIMT_SpecialFunction, "function">;

def SIMT_MmaKind : SIMT_Enum<"MmaKind", "the operand types of a tcgen05.mma", [
  I32EnumCase<"F16", 0, "f16">,
  I32EnumCase<"TF32", 1, "tf32">,
  I32EnumCase<"F8F6F4", 2, "f8f6f4">,
  I32EnumCase<"I8", 3, "i8">,
  I32EnumCase<"MXF8F6F4", 4, "mxf8f6f4">,
  I32EnumCase<"MXF4", 5, "mxf4">,
]>;
def SIMT_MmaKindAttr : SIMT_EnumAttr<SIMT_MmaKind, "mma_kind">;

def SIMT_SharedMatrixAttr : AttrDef<SIMT_Dialect, "SharedMatrix"> {
  let mnemonic = "shared_matrix";
  let summary = "Where the operands of `simt.mma_async` lie in shared memory";
  let description = [{
    Each step's operand starts at its entry of `starts`, a byte offset.
    Its rows run along k, or across k if it is `transposed`. They are cut into
    panels of `swizzle` bytes that lie `panelStride` apart. In a panel, eight
    rows follow each other, and the next eight are `groupStride` further on.
    Last, the number of each 16 bytes within its panel's row is XORed with that
    of the 128 bytes that the address is in.
  }];
  let parameters = (ins "::mlir::Type":$element, "unsigned":$swizzle,
                        "unsigned":$panelStride, "unsigned":$groupStride,
                        "bool":$transposed,
                        ArrayRefParameter<"unsigned">:$starts);
  let assemblyFormat = [{
    `<` $element `,` struct($swizzle, $panelStride, $groupStride, $transposed)
    `[` $starts `]` `>`
  }];
  let genVerifyDecl = 1;
}

def SIMT_TensorMapAttr : AttrDef<SIMT_Dialect, "TensorMap"> {
  let mnemonic = "tensor_map";
  let summary = "An array in global memory that TMA moves in boxes";
  let description = [{
    The strings are expressions of the launch plan, and the fields are those of
    its tensor maps. A final `tf32 "rounds_to_tf32(0)"` says when loads round.

    ```mlir
    #simt.tensor_map<"arg(0)" of 2 sizes ["arg(5)", "arg(3)"]
                     strides ["2 * arg(5)"] box [64, 128] swizzle 128>
    ```
  }];
  let parameters = (ins "::mlir::StringAttr":$address, "unsigned":$elementBytes,
                        "::mlir::ArrayAttr":$sizes, "::mlir::ArrayAttr":$strides,
                        ArrayRefParameter<"unsigned">:$box, "unsigned":$swizzle,
                        OptionalParameter<"::mlir::StringAttr">:$roundsToTF32);
  let builders = [AttrBuilder<(ins "const ::kiln::TensorMap &":$map)>];
  let assemblyFormat = [{
    `<` $address `of` $elementBytes `sizes` $sizes `strides` $strides
    `box` ` ` `[` $box `]` `swizzle` $swizzle (`tf32` $roundsToTF32^)? `>`
  }];
  let extraClassDeclaration = "::kiln::TensorMap getMap() const;";
  let genVerifyDecl = 1;
}

#endif // KILN_DIALECT_SIMT_IR_SIMTBASE_TD
