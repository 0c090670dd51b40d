//===- TTProgramOps.td - Functions, the grid and messages --*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTPROGRAMOPS_TD
#define KILN_DIALECT_TT_IR_TTPROGRAMOPS_TD

include "kiln/Dialect/TT/IR/TTEnums.td"
include "kiln/Dialect/TT/IR/TTTypes.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TT_FuncOp : TT_Op<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let summary = "A kernel, or a function that kernels call";
  let description = [{
    Public functions are kernels. Their arguments may carry the promises
    `tt.divisibility` and `tt.pointer_range`.

    ```mlir
    tt.func public @clear(%p: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
      %zero = arith.constant 0.0 : f32
      tt.store %p, %zero : !tt.ptr<f32>
      tt.return
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region MinSizedRegion<1>:$body);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::FunctionType":$type), [{
      build($_builder, $_state, name, type, nullptr, nullptr, nullptr);
    }]>
  ];
  let extraClassDeclaration = [{
    ::mlir::Region *getCallableRegion() { return &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def TT_CallOp : TT_Op<"call", [
    CallOpInterface, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function";
  let description = [{
    ```mlir
    %y = tt.call @square(%x) : (f32) -> f32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$args,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs Variadic<AnyType>);
  let extraClassDeclaration = [{
    operand_range getArgOperands() { return getArgs(); }
    ::mlir::MutableOperandRange getArgOperandsMutable() {
      return getArgsMutable();
    }
    ::mlir::CallInterfaceCallable getCallableForCallee() {
      return getCalleeAttr();
    }
    void setCalleeFromCallable(::mlir::CallInterfaceCallable callee) {
      setCalleeAttr(::llvm::cast<::mlir::FlatSymbolRefAttr>(
          ::llvm::cast<::mlir::SymbolRefAttr>(callee)));
    }
  }];
  let assemblyFormat = [{
    $callee `(` $args `)` attr-dict `:` functional-type($args, results)
  }];
}

def TT_ReturnOp : TT_Op<"return", [Pure, Terminator, ReturnLike,
                                   HasParent<"FuncOp">]> {
  let summary = "Leaves a function";
  let description = [{
    ```mlir
    tt.return %y : f32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [
    OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>
  ];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

class TT_GridOp<string mnemonic> : TT_Op<mnemonic, [Pure]> {
  let arguments = (ins TT_Axis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict `:` type($result)";
}

def TT_GetProgramIdOp : TT_GridOp<"get_program_id"> {
  let summary = "This program's index along an axis of the grid";
  let description = [{
    ```mlir
    %row = tt.get_program_id x : i32
    ```
  }];
}

def TT_GetNumProgramsOp : TT_GridOp<"get_num_programs"> {
  let summary = "The grid's size along an axis";
  let description = [{
    ```mlir
    %rows = tt.get_num_programs x : i32
    ```
  }];
}

class TT_GridDependencyOp<string mnemonic>
    : TT_Op<"grid_dependency_" # mnemonic> {
  let description = !strconcat([{
    Matters only where launches may overlap.

    ```mlir
    tt.grid_dependency_}], mnemonic, "\n    ```\n");
  let assemblyFormat = "attr-dict";
}

def TT_GridDependencyWaitOp : TT_GridDependencyOp<"wait"> {
  let summary = "Waits for the launch before this one to finish";
}

def TT_GridDependencyLaunchDependentsOp
    : TT_GridDependencyOp<"launch_dependents"> {
  let summary = "Lets the launch after this one begin";
}

def TT_Console : Resource<"::kiln::tt::ConsoleResource">;

def TT_PrintOp : TT_Op<"print", [MemoryEffects<[MemWrite<TT_Console>]>]> {
  let summary = "Prints values";
  let description = [{
    Prints one line for each element of each argument, or `prefix` alone without
    arguments. `isSigned` has an entry for each argument, which is nonzero for
    signed integers.

    ```mlir
    tt.print " x: " {hex = false, isSigned = array<i32: 1>} : %x : tensor<8xi32>
    ```
  }];
  let arguments = (ins StrAttr:$prefix, BoolAttr:$hex, Variadic<TT_Value>:$args,
                       DenseI32ArrayAttr:$isSigned);
  let assemblyFormat = "$prefix attr-dict (`:` $args^ `:` type($args))?";
  let hasVerifier = 1;
}

def TT_AssertOp : TT_Op<"assert", [MemoryEffects<[MemWrite<TT_Console>]>]> {
  let summary = "Stops the kernel unless a condition holds";
  let description = [{
    ```mlir
    tt.assert %inside, "index out of bounds" : tensor<64xi1>
    ```
  }];
  let arguments = (ins TT_BoolLike:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
  let hasCanonicalizeMethod = 1;
}

#endif // KILN_DIALECT_TT_IR_TTPROGRAMOPS_TD
