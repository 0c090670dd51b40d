//===- TTTypes.td - Types of the tt dialect ----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTTYPES_TD
#define KILN_DIALECT_TT_IR_TTTYPES_TD

include "kiln/Dialect/TT/IR/TTDialect.td"
include "mlir/IR/AttrTypeBase.td"

class TT_Type<string name, string typeMnemonic> : TypeDef<TT_Dialect, name> {
  let mnemonic = typeMnemonic;
  let genVerifyDecl = 1;
}

def TT_PointerType : TT_Type<"Pointer", "ptr"> {
  let summary = "pointer";
  let description = [{
    A 64-bit address of a scalar, in global memory (space 1, the default) or in
    shared memory (space 3). With a tile as its pointee it is a *block pointer*:
    it addresses a movable block of a strided tensor.

    ```mlir
    !tt.ptr<f32>
    !tt.ptr<f16, 3>
    !tt.ptr<tensor<64x32xf16>>
    ```
  }];
  let parameters = (ins "::mlir::Type":$pointeeType,
                        DefaultValuedParameter<"unsigned", "1">:$addressSpace);
  let builders = [
    TypeBuilderWithInferredContext<
        (ins "::mlir::Type":$pointeeType,
             CArg<"unsigned", "kGlobalAddressSpace">:$addressSpace), [{
      return $_get(pointeeType.getContext(), pointeeType, addressSpace);
    }]>
  ];
  let assemblyFormat = "`<` $pointeeType (`,` $addressSpace^)? `>`";
}

def TT_TensorDescType : TT_Type<"TensorDesc", "tensordesc"> {
  let summary = "tensor descriptor";
  let description = [{
    A base address, a shape and strides, accessed in blocks of one tile type.
    Integer elements may be signed or unsigned, which decides how
    `tt.descriptor_reduce` compares them.

    ```mlir
    !tt.tensordesc<tensor<64x32xf16>>
    ```
  }];
  let parameters = (ins "::mlir::RankedTensorType":$blockType);
  let assemblyFormat = "`<` $blockType `>`";
  let extraClassDeclaration = [{
    /// The block as values have it: integers are signless.
    ::mlir::RankedTensorType getSignlessBlockType() const;
  }];
}

//===----------------------------------------------------------------------===//
// Constraints
//===----------------------------------------------------------------------===//

def TT_Int : AnyTypeOf<[I1, I8, I16, I32, I64], "integer">;
def TT_Float : AnyTypeOf<[AnyFloat], "float">;
def TT_Ptr : Type<CPred<"::kiln::tt::isScalarPointer($_self)">, "pointer",
                  "::kiln::tt::PointerType">;
def TT_BlockPtr : Type<CPred<"::kiln::tt::isBlockPointer($_self)">,
                       "block pointer", "::kiln::tt::PointerType">;
def TT_Scalar : AnyTypeOf<[TT_Int, TT_Float, TT_Ptr],
                          "integer, float or pointer">;
def TT_Number : AnyTypeOf<[TT_Int, TT_Float], "integer or float">;

class TT_TileOf<Type element>
    : RankedTensorOf<[element], [CPred<"::kiln::tt::isTile($_self)">],
                     "power-of-two tile">;
class TT_ScalarOrTileOf<Type element>
    : AnyTypeOf<[element, TT_TileOf<element>],
                element.summary # ", or a power-of-two tile of such">;

def TT_Tile : TT_TileOf<TT_Scalar>;
def TT_Value : TT_ScalarOrTileOf<TT_Scalar>;
def TT_BoolLike : TT_ScalarOrTileOf<I1>;
def TT_IntLike : TT_ScalarOrTileOf<TT_Int>;
def TT_FloatLike : TT_ScalarOrTileOf<TT_Float>;
def TT_NumberLike : TT_ScalarOrTileOf<TT_Number>;
def TT_PtrLike : TT_ScalarOrTileOf<TT_Ptr>;
def TT_Address : AnyTypeOf<[TT_PtrLike, TT_BlockPtr],
    "pointer, power-of-two tile of pointers or block pointer">;

class TT_PointeeOf<string pointer, string value> : OptionalTypesMatchWith<
    value # " has the type that " # pointer # " points to", pointer, value,
    "::kiln::tt::getPointeeType($_self)">;
class TT_MaskOf<string masked> : OptionalTypesMatchWith<
    "mask has the shape of " # masked, masked, "mask",
    "::kiln::tt::getMaskType($_self)">;

#endif // KILN_DIALECT_TT_IR_TTTYPES_TD
