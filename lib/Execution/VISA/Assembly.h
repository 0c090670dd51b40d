//===- Assembly.h - vISA text, parsed ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The executor follows `documentation/visa` in Intel's intel-graphics-compiler.
// It shares nothing with the visa dialect, so that it can judge that.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_VISA_ASSEMBLY_H
#define KILN_LIB_EXECUTION_VISA_ASSEMBLY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <array>
#include <vector>

namespace kiln::exec::visa {

inline constexpr unsigned registerBytes = 64;
inline constexpr unsigned maxChannels = 32;

/// All of a thread's variables lie in one array. It starts with `%r0`, the
/// thread's header, and `%cr0`.
inline constexpr unsigned controlOffset = registerBytes;
inline constexpr std::array<unsigned, 3> groupIdOffsets = {4, 24, 28};

/// Apart from the buffers, global memory has the kernel's constants, and the
/// word that a failed assertion sets.
inline constexpr uint64_t constantsAddress = uint64_t{1} << 62;
inline constexpr uint64_t failureAddress = uint64_t{1} << 61;

struct DataType {
  enum Kind : uint8_t { Unsigned, Signed, Float, BFloat };

  bool isFloat() const { return kind >= Float; }
  bool operator==(const DataType &) const = default;

  Kind kind = Unsigned;
  uint8_t bytes = 4;
};

/// Bytes of that array.
struct Extent {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Operand {
  enum Kind : uint8_t {
    Null,
    Region,
    Immediate,
    /// Eight numbers of four bits.
    Packed,
    Predicate,
    /// An address variable, whose entries have 16 bytes here.
    Address,
    /// `&variable`.
    Pointer,
    Indirect,
    /// With an address for each row.
    MultiIndirect,
  };

  Kind kind = Null;
  DataType type = {};
  bool isNegated = false;
  bool isAbsolute = false;
  bool isInverted = false;
  /// The first element, and the variable that it is in. For an indirect operand
  /// these are of the address.
  uint32_t start = 0;
  Extent variable = {};
  uint8_t rowStride = 1;
  uint8_t width = 1;
  uint8_t columnStride = 0;
  /// An immediate; or the bytes that an indirect operand adds.
  uint64_t bits = 0;
};

// clang-format off
enum class Opcode : uint8_t {
  Mov, Sel, Add, Add3, Addc, Subb, Mul, Mulh, Mad, Madw, Min, Max, Cmp,
  And, Or, Xor, Not, Bfn, Shl, Shr, Asr, Rol, Ror, Lzd, Fbl, Cbit, Bfrev,
  Rndd, Rndu, Rnde, Rndz, Frc, Div, Sqrt, Inv, Rsqrt, Exp, Log, Sin, Cos,
  Setp, AddrAdd, Dpas, Load, Store, Atomic, LoadBlock,
  Barrier, Goto, Jmp, Ret, Nothing,
};

enum class Relation : uint8_t { Eq, Ne, Gt, Ge, Lt, Le };

enum class Update : uint8_t {
  Load, Store, Inc, Dec, Add, Sub, SMin, SMax, UMin, UMax, And, Or, Xor, Cas,
  FAdd,
};

enum class Precision : uint8_t {
  U2, S2, U4, S4, U8, S8, BF, HF, TF32, BF8, HF8, E2M1,
};
// clang-format on

/// What a load, a store or an atomic says besides its operands, which are the
/// destination, the address and the data.
struct Message {
  bool isShared = false;
  bool isTransposed = false;
  bool isUncached = false;
  /// Of an element, in memory and in the registers.
  uint8_t bytes = 4;
  uint8_t slotBytes = 4;
  uint8_t count = 1;
  Update update = Update::Load;
  int64_t offset = 0;
  /// Of each of the `count` blocks of a 2-D load.
  uint8_t columns = 0, rows = 0;
  bool isPacked = false;
};

struct DpasFields {
  Precision b = {};
  Precision a = {};
  unsigned rows = 0;
};

struct Statement {
  enum Combine : uint8_t { Each, Any, All };

  Opcode opcode = Opcode::Nothing;
  unsigned line = 0;
  uint8_t size = 1;
  uint8_t firstChannel = 0;
  bool ignoresMask = false;
  bool saturates = false;
  Operand predicate = {};
  Combine combine = Each;
  /// Destinations first.
  llvm::SmallVector<Operand, 3> operands = {};
  Relation relation = {};
  /// The table of `bfn`, or the instruction that a jump goes to.
  uint32_t number = 0;
  Message message = {};
  DpasFields dpas = {};
};

/// A `.input` line.
struct Input {
  Extent variable;
  unsigned offset;
  unsigned size;
  /// From its comment; empty for zeros.
  llvm::StringRef kind;
  unsigned index;
  unsigned line;
};

struct Assembly {
  std::vector<Statement> instructions;
  std::vector<Input> inputs;
  std::string constants;
  /// The size of a thread's array.
  uint32_t variableBytes = controlOffset + registerBytes;
  unsigned lanes = 1;
  unsigned sharedBytes = 0;
};

/// Parses the kernel `name`. The result refers to `file`.
llvm::Expected<Assembly> parseKernel(llvm::MemoryBufferRef file,
                                     llvm::StringRef name);

} // namespace kiln::exec::visa

#endif // KILN_LIB_EXECUTION_VISA_ASSEMBLY_H
