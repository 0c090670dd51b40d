//===- VISABase.td - The visa dialect's types and enums ----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_VISA_IR_VISABASE_TD
#define KILN_DIALECT_VISA_IR_VISABASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def VISA_Dialect : Dialect {
  let name = "visa";
  let cppNamespace = "::kiln::visa";
  let summary = "Intel's virtual instruction set";
  let description = [{
    vISA is the program of one hardware thread, before register allocation. Its
    specification is `documentation/visa` in Intel's `intel-graphics-compiler`.

    vISA is not in SSA form, so a value here names storage, not its contents:
    declarations yield variables, operand ops pick elements of them, and
    instructions read and write those. The verifiers hold a kernel to the
    specification's rules on bounds and alignment, for which Intel's assembler
    at most warns.
  }];
  let useDefaultTypePrinterParser = 1;
}

class VISA_Type<string name, string keyword, string text>
    : TypeDef<VISA_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}

def VISA_Variable : VISA_Type<"Variable", "variable", "general variable">;
def VISA_Predicate : VISA_Type<"Predicate", "predicate", "predicate variable">;
def VISA_Address : VISA_Type<"Address", "address", "address variable">;
def VISA_Operand : VISA_Type<"Operand", "operand", "instruction operand">;

// Each keyword is spelled as in vISA's text.
class VISA_Enum<string name, string summary, list<string> keywords>
    : I32EnumAttr<name, summary, !foreach(i, !range(keywords),
          I32EnumAttrCase<!toupper(keywords[i]), i, keywords[i]>)> {
  let cppNamespace = VISA_Dialect.cppNamespace;
}

def VISA_ElementType : VISA_Enum<"ElementType", "the type of an element",
    ["ub", "uw", "ud", "uq", "b", "w", "d", "q", "hf", "bf", "f", "df"]>;

// From 1 byte to 64, and then a register.
def VISA_Alignment : VISA_Enum<"Alignment", "the alignment of a variable",
    ["byte", "word", "dword", "qword", "oword", "hword", "wordx32", "GRF"]>;

// Mn starts at channel 4 * (n - 1). NM runs disabled channels too.
def VISA_Mask : VISA_Enum<"Mask", "the channels that an instruction runs on",
    !listconcat(!foreach(n, !range(1, 9), "M" # n),
                !foreach(n, !range(1, 9), "M" # n # "_NM"))>;

def VISA_Opcode : VISA_Enum<"Opcode", "an elementwise operation",
    ["mov", "sel", "add", "add3", "mul", "mulh", "mad", "min", "max",
     "and", "or", "xor", "not", "bfn", "shl", "shr", "asr", "rol",
     "lzd", "fbl", "cbit", "bfrev", "rndd", "rndu", "rnde", "rndz",
     "divm", "sqrtm", "inv", "sqrt", "rsqrt", "exp", "log", "sin", "cos"]>;

def VISA_Relation : VISA_Enum<"Relation", "a comparison",
    ["eq", "ne", "gt", "ge", "lt", "le"]>;

def VISA_Precision : VISA_Enum<"Precision", "the elements of a matrix",
    ["u2", "s2", "u4", "s4", "u8", "s8",
     "bf", "hf", "tf32", "bf8", "hf8", "e2m1"]>;

def VISA_Register : VISA_Enum<"Register", "a predefined variable",
    ["cr0", "group_id_x", "group_id_y", "group_id_z"]>;

def VISA_InputKind : VISA_Enum<"InputKind", "what a launch puts in a variable",
    ["buffer", "value", "local_id", "local_size", "group_count", "constants"]>;

// Global memory, and shared memory.
def VISA_Space : VISA_Enum<"Space", "the memory that is accessed",
    ["ugm", "slm"]>;

def VISA_AtomicKind : VISA_Enum<"AtomicKind", "what an atomic does",
    ["store", "iadd", "isub", "smin", "smax", "umin", "umax", "and", "or",
     "xor", "fadd", "icas"]>;

def VISA_Flush : VISA_Enum<"Flush", "what a fence does to the cache",
    ["none", "invalidate"]>;

def VISA_Scope : VISA_Enum<"Scope", "the threads that a fence binds",
    ["group", "gpu", "sysrel", "sysacq"]>;

#endif // KILN_DIALECT_VISA_IR_VISABASE_TD
