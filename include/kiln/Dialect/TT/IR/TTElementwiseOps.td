//===- TTElementwiseOps.td - Ops on each element alone -----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTELEMENTWISEOPS_TD
#define KILN_DIALECT_TT_IR_TTELEMENTWISEOPS_TD

include "kiln/Dialect/TT/IR/TTEnums.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class TT_CastOp<string mnemonic, Type from, Type to>
    : TT_Op<mnemonic, [Pure, Elementwise, SameOperandsAndResultShape]> {
  let arguments = (ins from:$src);
  let results = (outs to:$result);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($result)";
}

def TT_IntToPtrOp : TT_CastOp<"int_to_ptr", TT_ScalarOrTileOf<I64>, TT_PtrLike> {
  let summary = "Makes a pointer from an address";
  let description = [{
    ```mlir
    %p = tt.int_to_ptr %address : i64 -> !tt.ptr<f32>
    ```
  }];
  let hasFolder = 1;
}

def TT_PtrToIntOp : TT_CastOp<"ptr_to_int", TT_PtrLike, TT_ScalarOrTileOf<I64>> {
  let summary = "Gives a pointer's address";
  let description = [{
    ```mlir
    %address = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
    ```
  }];
}

def TT_BitcastOp : TT_CastOp<"bitcast", TT_Value, TT_Value> {
  let summary = "Reinterprets bits";
  let description = [{
    Casts between numbers of one width, or between pointers of one address space.

    ```mlir
    %bits = tt.bitcast %x : tensor<64xf32> -> tensor<64xi32>
    ```
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def TT_FpToFpOp : TT_CastOp<"fp_to_fp", TT_FloatLike, TT_FloatLike> {
  let summary = "Converts between float formats";
  let description = [{
    Rounds to nearest even unless `rounding` says otherwise. Conversion to an
    8-bit float saturates.

    ```mlir
    %y = tt.fp_to_fp %x, rounding = rtz : tensor<64xf32> -> tensor<64xf16>
    ```
  }];
  let arguments = (ins TT_FloatLike:$src, OptionalAttr<TT_Rounding>:$rounding);
  let assemblyFormat = [{
    $src attr-dict (`,` `rounding` `=` $rounding^)?
    `:` type($src) `->` type($result)
  }];
  let hasFolder = 1;
}

class TT_ArithmeticOp<string mnemonic, Type type>
    : TT_Op<mnemonic, [Pure, Elementwise, SameOperandsAndResultType]> {
  let results = (outs type:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def TT_ClampFOp : TT_ArithmeticOp<"clampf", TT_FloatLike> {
  let summary = "Limits a float to a range";
  let description = [{
    Computes `min(max(x, min), max)`. A NaN in `x` gives NaN with
    `propagateNan = all`, and `min` with `none`.

    ```mlir
    %y = tt.clampf %x, %lo, %hi, propagateNan = all : tensor<64xf32>
    ```
  }];
  let arguments = (ins TT_FloatLike:$x, TT_FloatLike:$min, TT_FloatLike:$max,
                       TT_PropagateNan:$propagateNan);
  let assemblyFormat = [{
    $x `,` $min `,` $max `,` `propagateNan` `=` $propagateNan attr-dict
    `:` type($result)
  }];
}

def TT_PreciseSqrtOp : TT_ArithmeticOp<"precise_sqrt", TT_FloatLike> {
  let summary = "Correctly rounded square root";
  let description = [{
    ```mlir
    %y = tt.precise_sqrt %x : tensor<64xf32>
    ```
  }];
  let arguments = (ins TT_FloatLike:$x);
}

def TT_PreciseDivFOp : TT_ArithmeticOp<"precise_divf", TT_FloatLike> {
  let summary = "Correctly rounded division";
  let description = [{
    ```mlir
    %q = tt.precise_divf %x, %y : tensor<64xf32>
    ```
  }];
  let arguments = (ins TT_FloatLike:$x, TT_FloatLike:$y);
}

def TT_MulhiUIOp : TT_ArithmeticOp<"mulhiui", TT_IntLike> {
  let summary = "High half of an unsigned product";
  let description = [{
    ```mlir
    %high = tt.mulhiui %x, %y : tensor<64xi32>
    ```
  }];
  let arguments = (ins TT_IntLike:$x, TT_IntLike:$y);
}

def TT_AddPtrOp : TT_Op<"addptr", [Pure, Elementwise,
                                   SameOperandsAndResultShape,
                                   AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Offsets pointers";
  let description = [{
    The offset is signed, and counts elements.

    ```mlir
    %q = tt.addptr %p, %i : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    ```
  }];
  let arguments = (ins TT_PtrLike:$ptr, TT_IntLike:$offset);
  let results = (outs TT_PtrLike:$result);
  let assemblyFormat = [{
    $ptr `,` $offset attr-dict `:` type($result) `,` type($offset)
  }];
  let hasFolder = 1;
}

// Runs code that Kiln cannot see into, and has effects unless it is `pure`.
class TT_OpaqueOp<string mnemonic> : TT_Op<mnemonic, [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<ConditionallySpeculatable>, Elementwise]> {
  let hasVerifier = 1;
}

def TT_ExternElementwiseOp : TT_OpaqueOp<"extern_elementwise"> {
  let summary = "Applies a math library function";
  let description = [{
    `symbol` names a function, not a vendor: `__nv_tanhf` and `__ocml_tanh_f32`
    mean the same.

    ```mlir
    %y = tt.extern_elementwise %x
        {libname = "", libpath = "", pure = true, symbol = "__nv_tanhf"}
        : (tensor<64xf32>) -> tensor<64xf32>
    ```
  }];
  let arguments = (ins Variadic<TT_Value>:$srcs, StrAttr:$libname,
                       StrAttr:$libpath, StrAttr:$symbol, BoolAttr:$pure);
  let results = (outs TT_Value:$result);
  let assemblyFormat = "$srcs attr-dict `:` functional-type($srcs, $result)";
}

def TT_ElementwiseInlineAsmOp : TT_OpaqueOp<"elementwise_inline_asm"> {
  let summary = "Applies inline assembly";
  let description = [{
    Each instance of the assembly takes `packed_element` elements of every
    operand, in no particular grouping. Elements narrower than 32 bits share
    registers.

    ```mlir
    %y = tt.elementwise_inline_asm "ex2.approx.f32 $0, $1;"
        {constraints = "=r,r", packed_element = 1 : i32, pure = true}
        %x : tensor<64xf32> -> tensor<64xf32>
    ```
  }];
  let arguments = (ins StrAttr:$asm_string, StrAttr:$constraints,
                       BoolAttr:$pure,
                       ConfinedAttr<I32Attr, [IntPositive]>:$packed_element,
                       Variadic<TT_Value>:$args);
  let results = (outs Variadic<TT_Value>:$result);
  let assemblyFormat = [{
    $asm_string attr-dict ($args^ `:` type($args))? `->` type($result)
  }];
}

def TT_MapElementwiseOp : TT_Op<"map_elementwise", [RecursiveMemoryEffects,
                                                    Elementwise]> {
  let summary = "Applies a scalar region to each element";
  let description = [{
    The region takes `pack` elements of the first operand, then `pack` of the
    second and so on, and returns the results' elements in the same way. It may
    branch.

    ```mlir
    %y = "tt.map_elementwise"(%x) <{pack = 1 : i32}> ({
    ^bb0(%e: i32):
      %twice = arith.addi %e, %e : i32
      tt.map_elementwise.return %twice : i32
    }) : (tensor<64xi32>) -> tensor<64xi32>
    ```
  }];
  let arguments = (ins Variadic<TT_Tile>:$srcs,
                       ConfinedAttr<I32Attr, [IntPositive]>:$pack);
  let results = (outs Variadic<TT_Tile>:$result);
  let regions = (region MinSizedRegion<1>:$body);
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def TT_MapElementwiseReturnOp : TT_Op<"map_elementwise.return", [
    Pure, Terminator, ReturnLike, HasParent<"MapElementwiseOp">]> {
  let summary = "Gives the elements that `tt.map_elementwise` computes";
  let description = [{
    ```mlir
    tt.map_elementwise.return %e : i32
    ```
  }];
  let arguments = (ins Variadic<TT_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // KILN_DIALECT_TT_IR_TTELEMENTWISEOPS_TD
