//===- Bundle.h - Binaries and how to launch them ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A bundle is all that a program needs to launch compiled kernels.
// docs/bundle-format.md describes its file.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_BUNDLE_H
#define KILN_BUNDLE_BUNDLE_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Bundle/TensorMap.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kiln {

using Dim3 = std::array<uint32_t, 3>;

/// The most programs that a caller's grid may have along one axis.
inline constexpr uint32_t maxGridSize = INT32_MAX;

/// One argument of a kernel, as its caller sees it.
struct Argument {
  enum class Kind : uint8_t { Pointer, Scalar, Vector, Descriptor };

  /// For messages; may be empty.
  std::string name = {};
  Kind kind = Kind::Pointer;
  /// MLIR's name for the scalar or the element. Empty for a pointer to
  /// anything.
  std::string dtype = {};
  /// A vector's length.
  unsigned lanes = 0;
  /// A descriptor's number of dimensions.
  unsigned rank = 0;

  /// The integer's value, or the address in bytes, is a multiple of this.
  uint64_t divisibility = 1;
  /// Unless zero, the buffer's size in bytes fits a signed integer this wide.
  unsigned pointerRange = 0;
  /// The buffer has at least this many elements, as a static memref promises.
  uint64_t minElements = 0;

  bool isAddress() const {
    return kind == Kind::Pointer || kind == Kind::Descriptor;
  }
  /// A short form such as `ptr<f32>`, `i32` or `vector<4xf16>`.
  std::string getTypeName() const;
};

/// "argument 2 ('stride')", as messages name it.
std::string describeArgument(const Argument &argument, size_t index);

/// One parameter of an entry point.
struct Param {
  enum class Kind : uint8_t { Argument, I32, I64, TensorMap };

  /// Argument `index` as it is; for a descriptor, its address.
  static Param argument(unsigned index) { return {Kind::Argument, index, 0}; }
  /// A launch is refused unless the value fits 32 bits, signed or unsigned.
  static Param i32(const Expr &value) { return {Kind::I32, 0, value}; }
  static Param i64(const Expr &value) { return {Kind::I64, 0, value}; }
  static Param tensorMap(const TensorMap &map) {
    return {Kind::TensorMap, 0, 0, map};
  }

  Kind kind = Kind::Argument;
  unsigned index = 0;
  Expr value = 0;
  TensorMap map = {};
};

/// One entry point of a kernel, and how to launch it.
struct Variant {
  /// The symbol in the binary.
  std::string entry = {};
  /// The first variant whose guard is defined and not zero runs.
  Expr guard = 1;
  /// Absent if the caller gives it.
  std::optional<Dim3> block = {};
  /// The blocks that run together, and can reach each other's shared memory.
  /// The grid must be a multiple of it.
  std::optional<Dim3> cluster = {};
  /// Dynamic shared memory.
  Expr sharedBytes = 0;
  /// The blocks to run.
  std::array<Expr, 3> grid = {Expr::grid(0), Expr::grid(1), Expr::grid(2)};
  /// A larger grid runs as several hardware launches, provided that a parameter
  /// reads `origin` for that axis.
  Dim3 maxGrid = {maxGridSize, maxGridSize, maxGridSize};
  std::vector<Param> params = {};
  /// All blocks are resident at once.
  bool cooperative = false;
  /// The launch may overlap the end of the one before it.
  bool pdl = false;
  /// The shapes that a block loads and stores, as "128x64 64x128 128x128". They
  /// describe it, and play no part in a launch.
  std::string tiles = {};
};

/// A kernel as compiled for one chip.
struct KernelTarget {
  std::string chip = {};
  /// Indices into `Bundle::binaries`. Each is a form of the same code, such as
  /// a cubin and its PTX, and has the entry point of every variant.
  std::vector<unsigned> binaries = {};
  std::vector<Variant> variants = {};
  /// A chip may have several targets, for tuning to choose among. The first is
  /// the one that runs. This has the flags that set one apart from the default.
  std::string tuning = {};
};

/// A parameter of a kernel's source whose value is part of the IR.
struct Constant {
  /// The first is Python's None.
  using Value =
      std::variant<std::monostate, bool, int64_t, double, std::string>;
  enum class Role : uint8_t {
    /// Callers give it if the specializations for one chip differ in it.
    Fixed,
    /// Callers always give it.
    Passed,
    /// Callers never give it: an autotuner or a heuristic chose it.
    Chosen,
  };

  /// Reads None, a boolean or a number as Python spells it. The rest is text.
  static Value parseValue(llvm::StringRef text);
  static std::string printValue(const Value &value);
  /// A boolean is 0 or 1.
  std::optional<int64_t> getInteger() const;
  bool operator==(const Constant &) const = default;

  std::string name = {};
  Value value = {};
  Role role = Role::Fixed;
  /// How many of the IR's arguments come before it; by default all.
  std::optional<unsigned> position = {};
};

/// The value that an integer argument had when an autotuner made its choice.
struct TuningKey {
  unsigned argument = 0;
  int64_t value = 0;
};

/// What sets a kernel apart from others of its name, beside its arguments.
struct Specialization {
  std::vector<Constant> constants = {};
  /// The kernel takes only calls for which this is defined and not zero.
  Expr guard = 1;
  /// The programs that a call needs. Absent if the caller gives them.
  std::optional<std::array<Expr, 3>> grid = {};
  /// The names of integers that only `grid` reads, as the `arg`s that follow
  /// the kernel's own.
  std::vector<std::string> gridInputs = {};
  std::vector<TuningKey> tunedFor = {};
  /// Equal for kernels that are known to come from one function. Empty if
  /// whoever described this one vouches for its place in the family.
  std::string origin = {};
  /// What a front end keeps, to find the kernel again. No launch reads it.
  std::string notes = {};
};

struct Kernel {
  std::string name = {};
  std::vector<Argument> arguments = {};
  std::vector<KernelTarget> targets = {};
  Specialization specialization = {};

  /// One of the specialization's expressions, with the arguments' names.
  std::string print(const Expr &expr) const;
};

/// What the vendor's assembler reports about an entry point.
struct EntryResources {
  std::string entry = {};
  /// 32-bit registers per thread.
  unsigned registers = 0;
  /// Per thread.
  unsigned spillBytes = 0;
  unsigned staticSharedBytes = 0;
};

enum class BinaryKind : uint8_t { Cubin, PTX, HSACO, SPIRV, Zebin };

/// "cubin", "ptx", "hsaco", "spirv" or "zebin".
llvm::StringRef stringifyBinaryKind(BinaryKind kind);

struct Binary {
  std::string chip = {};
  BinaryKind kind = BinaryKind::Cubin;
  std::string bytes = {};
  /// Lists only the entry points whose figures are known.
  std::vector<EntryResources> resources = {};
};

struct Bundle {
  /// Those of one name are a family (Family.h).
  std::vector<Kernel> kernels = {};
  std::vector<Binary> binaries = {};

  /// The kernel called `name`, or the only one if `name` is empty. It must be
  /// alone in its family.
  llvm::Expected<const Kernel &> lookupKernel(llvm::StringRef name) const;
};

/// The position of `name` in `names`, or 0 if `name` is empty and there is no
/// choice. The error lists the names.
llvm::Expected<size_t> selectKernel(llvm::ArrayRef<llvm::StringRef> names,
                                    llvm::StringRef name);

/// Checks that types are known, and that indices and expressions refer to
/// things that exist.
llvm::Error verifyKernel(const Kernel &kernel);
llvm::Error verifyBundle(const Bundle &bundle);

/// The bytes of the bundle's file. Equal bundles give equal bytes. Unless
/// `compress` is set, the format is the oldest that holds the bundle.
std::string serializeBundle(const Bundle &bundle, bool compress = false);
/// Whether `bytes` start as a bundle's file does.
bool isBundle(llvm::StringRef bytes);
/// Reads and verifies a bundle. Refuses one that is truncated, altered or
/// newer.
llvm::Expected<Bundle> parseBundle(llvm::StringRef bytes);
llvm::Expected<Bundle> readBundle(llvm::StringRef path);

} // namespace kiln

#endif // KILN_BUNDLE_BUNDLE_H
