//===- VISAOps.td - The visa dialect's operations ----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_VISA_IR_VISAOPS_TD
#define KILN_DIALECT_VISA_IR_VISAOPS_TD

include "kiln/Dialect/VISA/IR/VISABase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class VISA_Op<string mnemonic, list<Trait> traits = []>
    : Op<VISA_Dialect, mnemonic, traits # [HasParent<"KernelOp">]>;

def VISA_KernelOp : Op<VISA_Dialect, "kernel", [IsolatedFromAbove]> {
  let summary = "A kernel for one chip";
  let description = [{
    Blocks take no arguments, and every value is defined above its uses.

    A thread runs `lanes` instances of a program, one in each channel, or is
    itself the only one. `constants` are bytes in global memory that the input
    of that name points to.

    ```mlir
    visa.kernel "empty" for "pvc" attributes {lanes = 16 : i32} {
      visa.ret
    }
    ```
  }];
  let arguments = (ins StrAttr:$kernelName, StrAttr:$chip,
                       DefaultValuedAttr<I32Attr, "1">:$lanes,
                       DefaultValuedAttr<I32Attr, "0">:$sharedBytes,
                       OptionalAttr<ConfinedAttr<DenseI32ArrayAttr,
                                                 [DenseArrayCount<3>]>>:$block,
                       OptionalAttr<StrAttr>:$constants);
  let regions = (region MinSizedRegion<1>:$body);
  let assemblyFormat = "$kernelName `for` $chip attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

def VISA_DeclOp : VISA_Op<"decl"> {
  let summary = "Declares a general variable";
  let description = [{
    Whenever control passes the op, the contents become undefined. Every write
    to an `observed` variable counts, whether the kernel reads it or not.

    ```mlir
    %acc = visa.decl 128 x f align GRF
    ```
  }];
  let arguments = (ins I32Attr:$count, VISA_ElementType:$elementType,
                       VISA_Alignment:$alignment, UnitAttr:$observed);
  let results = (outs VISA_Variable:$result);
  let assemblyFormat = [{
    $count `x` $elementType `align` $alignment (`observed` $observed^)?
    attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_InputOp : VISA_Op<"input"> {
  let summary = "Has the launch fill a variable";
  let description = [{
    The variable arrives `offset` bytes into the register file. `index` counts
    the kernel's parameters for a `buffer` or a `value`, and else the axes.

    ```mlir
    visa.input %count at 256 = value 0
    ```
  }];
  let arguments = (ins VISA_Variable:$variable, I32Attr:$offset,
                       VISA_InputKind:$kind, I32Attr:$index);
  let assemblyFormat = "$variable `at` $offset `=` $kind $index attr-dict";
  let hasVerifier = 1;
}

def VISA_AliasOp : VISA_Op<"alias", [Pure]> {
  let summary = "Gives another type to the bytes of a variable";
  let description = [{
    The alias starts `offset` bytes into `base`, which is not itself an alias.

    ```mlir
    %bits = visa.alias %acc + 64 as 16 x ud
    ```
  }];
  let arguments = (ins VISA_Variable:$base, I32Attr:$offset, I32Attr:$count,
                       VISA_ElementType:$elementType);
  let results = (outs VISA_Variable:$result);
  let assemblyFormat = [{
    $base `+` $offset `as` $count `x` $elementType attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_PredicateOp : VISA_Op<"predicate"> {
  let summary = "Declares a variable with one bit for each channel";
  let description = [{
    ```mlir
    %p = visa.predicate 16
    ```
  }];
  let arguments = (ins I32Attr:$count);
  let results = (outs VISA_Predicate:$result);
  let assemblyFormat = "$count attr-dict";
  let hasVerifier = 1;
}

def VISA_AddressOp : VISA_Op<"address"> {
  let summary = "Declares a variable that points into the register file";
  let description = [{
    ```mlir
    %a = visa.address 16
    ```
  }];
  let arguments = (ins I32Attr:$count);
  let results = (outs VISA_Address:$result);
  let assemblyFormat = "$count attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

class VISA_OperandOp<string mnemonic> : VISA_Op<mnemonic, [Pure]> {
  let results = (outs VISA_Operand:$result);
}

class VISA_StridedOp<string mnemonic> : VISA_OperandOp<mnemonic> {
  dag strideArguments = (ins I32Attr:$rowStride, I32Attr:$width,
                             I32Attr:$columnStride);
  string strideFormat = "` ` `<` $rowStride `,` $width `,` $columnStride `>`";
  let extraClassDeclaration = [{
    Strides getStrides() {
      return {getRowStride(), getWidth(), getColumnStride()};
    }
  }];
  let hasVerifier = 1;
}

def VISA_RegionOp : VISA_StridedOp<"region"> {
  let summary = "Picks elements of a variable";
  let description = [{
    Channel `i` gets element
    `offset + i / width * rowStride + i % width * columnStride`. The instruction
    says how many channels there are. A destination has a width of 1.

    ```mlir
    %odd = visa.region %acc[1] <2, 1, 0>
    %minus = visa.region %acc[0] <0, 1, 0> negated
    ```
  }];
  let arguments = !con((ins VISA_Variable:$variable, I32Attr:$offset),
                       strideArguments,
                       (ins UnitAttr:$negated, UnitAttr:$absolute));
  let assemblyFormat = "$variable `[` $offset `]`" # strideFormat #
                       "(`negated` $negated^)? (`absolute` $absolute^)? "
                       "attr-dict";
}

def VISA_IndirectOp : VISA_StridedOp<"indirect"> {
  let summary = "A region that starts where an address points";
  let description = [{
    The address must point into `variable`, whose type the elements have. If it
    has several entries, each channel reads the element at its own.

    ```mlir
    %row = visa.indirect %a in %acc <1, 1, 0>
    ```
  }];
  let arguments = !con((ins VISA_Address:$address, VISA_Variable:$variable),
                       strideArguments);
  let assemblyFormat = "$address `in` $variable" # strideFormat # "attr-dict";
}

def VISA_ImmediateOp : VISA_OperandOp<"imm"> {
  let summary = "The same bits for every channel";
  let description = [{
    ```mlir
    %one = visa.imm 0x3f800000 as f
    ```
  }];
  let arguments = (ins I64Attr:$bits, VISA_ElementType:$elementType);
  let assemblyFormat = "$bits `as` $elementType attr-dict";
  let hasVerifier = 1;
}

def VISA_CountOp : VISA_OperandOp<"count"> {
  let summary = "The numbers 0 to 7, for as many channels, of type `uw`";
  let assemblyFormat = "attr-dict";
}

def VISA_RegisterOp : VISA_OperandOp<"register"> {
  let summary = "A predefined variable of one `ud`";
  let description = [{
    `cr0` sets the rounding and denormal modes.

    ```mlir
    %x = visa.register group_id_x
    ```
  }];
  let arguments = (ins VISA_Register:$which);
  let assemblyFormat = "$which attr-dict";
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

def VISA_AluOp : VISA_Op<"alu", [AttrSizedOperandSegments]> {
  let summary = "Computes one element in each channel";
  let description = [{
    Channels whose predicate is false write nothing, except that `sel` then
    takes its second source. `mov` converts between types. `divm` and `sqrtm`
    are correctly rounded, and the opcodes after them approximate; `exp` and
    `log` have base 2. Bit `a + 2b + 4c` of `table` is what `bfn` makes of the
    bits `a`, `b` and `c`.

    ```mlir
    visa.alu add (M1, 16) %sum = %x, %one
    visa.alu mov (M5, 16) %sum = %x if %p inverted
    ```
  }];
  let arguments = (ins VISA_Opcode:$opcode, VISA_Mask:$mask, I32Attr:$size,
                       VISA_Operand:$destination,
                       Variadic<VISA_Operand>:$sources,
                       Optional<VISA_Predicate>:$predicate, UnitAttr:$inverted,
                       OptionalAttr<I32Attr>:$table);
  let assemblyFormat = [{
    $opcode (`table` $table^)? ` ` `(` $mask `,` $size `)` $destination `=` $sources
    (`if` $predicate^)? (`inverted` $inverted^)? attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_CmpOp : VISA_Op<"cmp"> {
  let summary = "Sets a predicate by a comparison";
  let description = [{
    Only `ne` holds for a NaN.

    ```mlir
    visa.cmp lt (M1, 16) %p = %x, %one
    ```
  }];
  let arguments = (ins VISA_Relation:$relation, VISA_Mask:$mask, I32Attr:$size,
                       VISA_Predicate:$destination, VISA_Operand:$lhs,
                       VISA_Operand:$rhs);
  let assemblyFormat = [{
    $relation ` ` `(` $mask `,` $size `)` $destination `=` $lhs `,` $rhs
    attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_LogicOp : VISA_Op<"logic"> {
  let summary = "Combines predicates, in all their channels";
  let description = [{
    ```mlir
    visa.logic and %p = %q, %r
    ```
  }];
  let arguments = (ins VISA_Opcode:$opcode, VISA_Predicate:$destination,
                       Variadic<VISA_Predicate>:$sources);
  let assemblyFormat = "$opcode $destination `=` $sources attr-dict";
  let hasVerifier = 1;
}

def VISA_AddrAddOp : VISA_Op<"addr_add"> {
  let summary = "Points an address into a variable";
  let description = [{
    Each entry is `offset + displacement` bytes into `variable`.

    ```mlir
    visa.addr_add %a = %acc[64] + %bytes
    ```
  }];
  let arguments = (ins VISA_Address:$destination, VISA_Variable:$variable,
                       I32Attr:$offset, VISA_Operand:$displacement);
  let assemblyFormat = [{
    $destination `=` $variable `[` $offset `]` `+` $displacement attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_DpasOp : VISA_Op<"dpas", [AttrSizedOperandSegments]> {
  let summary = "Multiplies matrices, with or without block scales";
  let description = [{
    Computes `a * b + accumulator`, which has `rows` rows of 16 elements. `a` is
    row-major; each column of `b` is packed into one channel's dwords. Operands
    are contiguous regions, of the sizes that `DpasShape` gives.

    With a scale, this is the instruction `bdpas`. Scales are E8M0 bytes, one
    for each column of `b` or row of `a`, for each block of 32 along K. A
    missing accumulator is zero, and a missing scale is one.

    ```mlir
    visa.dpas %d = %b : hf8, %a : bf8 rows 8 plus %c scale_b %s
    ```
  }];
  let arguments = (ins VISA_Operand:$destination,
                       VISA_Operand:$b, VISA_Precision:$precisionB,
                       VISA_Operand:$a, VISA_Precision:$precisionA,
                       I32Attr:$rows, Optional<VISA_Operand>:$accumulator,
                       Optional<VISA_Operand>:$scaleB,
                       Optional<VISA_Operand>:$scaleA);
  let assemblyFormat = [{
    $destination `=` $b `:` $precisionB `,` $a `:` $precisionA `rows` $rows
    (`plus` $accumulator^)? (`scale_b` $scaleB^)? (`scale_a` $scaleA^)?
    attr-dict
  }];
  let extraClassDeclaration = [{
    bool isScaled() { return getScaleB() || getScaleA(); }
  }];
  let hasVerifier = 1;
}

// Each channel reaches `count` adjacent elements of `bytes` bytes, from its
// address plus `offset`. The data has a row of whole registers for each of
// those, in which an element takes at least four bytes. With one channel and
// such elements, they are adjacent in the data too. Operands are regions
// <1, 1, 0> that start a register.
class VISA_AccessOp<string mnemonic, list<Trait> traits = []>
    : VISA_Op<mnemonic, traits> {
  dag accessArguments = (ins VISA_Space:$space, VISA_Mask:$mask, I32Attr:$size,
                             I32Attr:$bytes, I32Attr:$count,
                             VISA_Operand:$address, SI32Attr:$offset,
                             Optional<VISA_Predicate>:$predicate,
                             UnitAttr:$inverted, UnitAttr:$uncached);
  string head = "$space ` ` `(` $mask `,` $size `)` $count `x` $bytes ";
  string place = " `[` $address `+` $offset `]` ";
  string tail = [{
    (`if` $predicate^)? (`inverted` $inverted^)? (`uncached` $uncached^)?
    attr-dict
  }];
  let extraClassDeclaration = [{
    Message getMessage() {
      return {getSpace(), getSize(), getBytes(), getCount()};
    }
  }];
  let hasVerifier = 1;
}

def VISA_LoadOp : VISA_AccessOp<"load"> {
  let summary = "Reads memory: `lsc_load`";
  let description = [{
    ```mlir
    visa.load ugm (M1, 16) 4 x 4 %rows = [%addresses + 16] if %p
    ```
  }];
  let arguments = !con((ins VISA_Operand:$destination), accessArguments);
  let assemblyFormat = head # "$destination `=`" # place # tail;
}

def VISA_LoadBlockOp : VISA_Op<"load_block"> {
  let summary = "Reads a rectangle of a surface: `lsc_load_block2d`";
  let description = [{
    Reads `count` blocks side by side, each of `rows` rows of `columns` elements
    of `bytes` bytes. The other operands are scalars. `width` and `pitch` count
    bytes; they and `height` are less one. Without a destination, it only fills the cache.

    ```mlir
    visa.load_block 2 x 16 x 8 of 2 [%base, %w, %h, %p, %x, %y] to %rows
    ```
  }];
  let arguments = (ins Optional<VISA_Operand>:$destination,
                       VISA_Operand:$base, VISA_Operand:$width,
                       VISA_Operand:$height, VISA_Operand:$pitch,
                       VISA_Operand:$x, VISA_Operand:$y,
                       I32Attr:$count, I32Attr:$columns, I32Attr:$rows,
                       I32Attr:$bytes, UnitAttr:$transposed, UnitAttr:$packed);
  let assemblyFormat = [{
    (`transposed` $transposed^)? (`packed` $packed^)?
    $count `x` $columns `x` $rows `of` $bytes
    `[` $base `,` $width `,` $height `,` $pitch `,` $x `,` $y `]`
    (`to` $destination^)? attr-dict
  }];
  let hasVerifier = 1;
}

def VISA_StoreOp : VISA_AccessOp<"store"> {
  let summary = "Writes memory: `lsc_store`";
  let description = [{
    ```mlir
    visa.store slm (M1, 16) 1 x 2 [%offsets + 0] = %row
    ```
  }];
  let arguments = !con((ins VISA_Operand:$data), accessArguments);
  let assemblyFormat = head # place # "`=` $data" # tail;
}

def VISA_AtomicOp : VISA_AccessOp<"atomic", [AttrSizedOperandSegments]> {
  let summary = "Updates memory: `lsc_atomic`";
  let description = [{
    `icas` takes the expected and then the new value. `destination` gets the old
    one.

    ```mlir
    visa.atomic iadd ugm (M1, 16) 1 x 4 [%addresses + 0], %row to %old
    ```
  }];
  let arguments = !con((ins Optional<VISA_Operand>:$destination,
                            VISA_AtomicKind:$kind, Variadic<VISA_Operand>:$data),
                       accessArguments);
  let assemblyFormat = "$kind " # head # place #
                       "`,` $data (`to` $destination^)?" # tail;
}

def VISA_FenceOp : VISA_Op<"fence"> {
  let summary = "Waits until earlier accesses are visible: `lsc_fence`";
  let description = [{
    ```mlir
    visa.fence ugm invalidate gpu
    ```
  }];
  let arguments = (ins VISA_Space:$space, VISA_Flush:$flush, VISA_Scope:$scope);
  let assemblyFormat = "$space $flush $scope attr-dict";
}

def VISA_BarrierOp : VISA_Op<"barrier"> {
  let summary = "Waits for all threads of the group";
  let assemblyFormat = "attr-dict";
}

def VISA_JmpOp : VISA_Op<"jmp", [Terminator]> {
  let summary = "Moves the enabled channels to another block";
  let description = [{
    ```mlir
    visa.jmp ^loop
    ```
  }];
  let successors = (successor AnySuccessor:$target);
  let assemblyFormat = "$target attr-dict";
}

def VISA_BranchOp : VISA_Op<"branch", [Terminator]> {
  let summary = "Moves channels to one of two blocks";
  let description = [{
    All follow the first bit of the predicate, or if `divergent` each its own.
    The thread then runs the earliest block that any channel is at, so channels
    meet again at the first block that they have in common.

    ```mlir
    visa.branch divergent %p, ^loop, ^exit
    ```
  }];
  let arguments = (ins VISA_Predicate:$predicate, UnitAttr:$divergent);
  let successors = (successor AnySuccessor:$ifTrue, AnySuccessor:$ifFalse);
  let assemblyFormat = [{
    (`divergent` $divergent^)? $predicate `,` $ifTrue `,` $ifFalse attr-dict
  }];
}

def VISA_RetOp : VISA_Op<"ret", [Terminator]> {
  let summary = "Ends the thread";
  let assemblyFormat = "attr-dict";
}

#endif // KILN_DIALECT_VISA_IR_VISAOPS_TD
