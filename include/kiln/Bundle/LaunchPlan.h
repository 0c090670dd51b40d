//===- LaunchPlan.h - From a call to hardware launches ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The one evaluator of launch plans, shared by the runtimes and the simulator.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_LAUNCHPLAN_H
#define KILN_BUNDLE_LAUNCHPLAN_H

#include "kiln/Bundle/Bundle.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace kiln {

/// How loads through a descriptor differ from the default.
struct DescriptorOptions {
  /// Elements outside the tensor are NaN, not zero.
  bool padsWithNaN = false;
  /// Each f32 is rounded to the nearest tf32, and a tie to the even one.
  bool roundsToTF32 = false;
};

/// What a caller passes for one argument. It does not own its arrays.
struct ArgumentValue {
  /// An address, or a scalar's bits zero-extended.
  uint64_t bits = 0;
  /// The bytes from the address to the end of its buffer, where that is known.
  std::optional<uint64_t> extent = {};
  /// The bits of each lane of a vector.
  llvm::ArrayRef<uint64_t> lanes = {};
  /// A descriptor's sizes and strides, in elements.
  llvm::ArrayRef<int64_t> shape = {};
  llvm::ArrayRef<int64_t> strides = {};
  DescriptorOptions options = {};
};

/// A call of a kernel.
struct LaunchRequest {
  Dim3 grid = {1, 1, 1};
  /// Needed by a variant without a block size, and must equal that of any
  /// other.
  std::optional<Dim3> block = {};
  llvm::ArrayRef<ArgumentValue> values = {};
  /// The device's compute units.
  unsigned computeUnits = 1;
};

/// One launch, as a driver takes it.
struct HardwareLaunch {
  /// Where one parameter lies in `paramBytes`.
  struct Slot {
    uint32_t offset;
    uint32_t size;
  };

  const Variant *variant;
  Dim3 grid;
  Dim3 block;
  uint32_t sharedBytes;
  /// The parameters, little-endian, each aligned to its size. An i1 takes a
  /// byte, and a vector is padded to a power of two. A tensor map is a
  /// TensorMapValue, which the callee may overwrite.
  llvm::MutableArrayRef<uint8_t> paramBytes;
  llvm::ArrayRef<Slot> slots;

  llvm::MutableArrayRef<uint8_t> getParam(size_t index) const {
    return paramBytes.slice(slots[index].offset, slots[index].size);
  }
};

/// Checks `value` against what `argument` promises.
llvm::Error checkArgument(const Argument &argument, const ArgumentValue &value);
/// The error names the first argument that breaks a hint.
llvm::Error checkArguments(llvm::ArrayRef<Argument> arguments,
                           llvm::ArrayRef<ArgumentValue> values);

/// The value of an expression that `verifyKernel` accepts outside a parameter,
/// or nothing if it is undefined.
std::optional<int64_t> evaluate(const Expr &expr,
                                llvm::ArrayRef<Argument> arguments,
                                const LaunchRequest &request);

/// Refuses a call for which the guard of the kernel's specialization fails.
llvm::Error checkGuard(const Kernel &kernel, const LaunchRequest &request);

/// The grid of the kernel's specialization, which must have one. The request's
/// values go on with those of the grid's inputs.
llvm::Expected<Dim3> computeGrid(const Kernel &kernel,
                                 const LaunchRequest &request);

/// Checks the arguments, picks one of `variants`, and calls `launch` for each
/// hardware launch in order: never for an empty grid, and more than once for a
/// grid past the variant's `maxGrid`. What `launch` is given lasts only for the
/// call. The plan must be one that `verifyKernel` accepts.
llvm::Error
planLaunch(llvm::ArrayRef<Argument> arguments, llvm::ArrayRef<Variant> variants,
           const LaunchRequest &request,
           llvm::function_ref<llvm::Error(const HardwareLaunch &)> launch);

} // namespace kiln

#endif // KILN_BUNDLE_LAUNCHPLAN_H
