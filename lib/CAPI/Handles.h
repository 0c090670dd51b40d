//===- Handles.h - What the runtime's handles hold --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CAPI_HANDLES_H
#define KILN_LIB_CAPI_HANDLES_H

#include "kiln-c/Runtime.h"
#include "kiln/Runtime/Run.h"

#include <deque>

namespace kiln::capi {

/// A kernel as the C interface shows it.
struct KernelView {
  KernelView(const Kernel &kernel, const Bundle &bundle);
  void addTarget(const KernelTarget &target, const Bundle &bundle);
  /// `variant` must not be a candidate for tuning.
  const kiln_variant &getView(const Variant &variant) const;

  kiln_kernel info;
  std::vector<kiln_variant> variants;
  std::vector<kiln_binary> binaries;
  std::vector<kiln_argument> arguments;
  std::vector<kiln_constant> constants;
  std::deque<std::string> constantTexts;
  /// The size of what the caller passes for each argument, or for each lane.
  std::vector<unsigned> valueBytes;
  /// Of all vector arguments.
  size_t numLanes = 0;
};

struct FamilyView {
  explicit FamilyView(const Family &family);

  std::vector<size_t> members;
  std::vector<kiln_parameter> parameters;
  kiln_family info;
};

/// What a bundle shares with the modules that were loaded from it. Its parts
/// point to each other, so none moves.
struct Contents {
  explicit Contents(Bundle given);

  Bundle bundle;
  std::vector<Family> families;
  std::deque<KernelView> kernelViews;
  std::deque<FamilyView> familyViews;
};

/// A family on a device.
struct LoadedFamily {
  std::vector<const Family::Member *> members = {};
  /// Why there are no members.
  std::string refusal = {};
};

} // namespace kiln::capi

struct kiln_error {
  std::string message;
};

struct kiln_bundle {
  std::shared_ptr<const kiln::capi::Contents> contents;
};

struct kiln_device {
  std::unique_ptr<kiln::Device> gpu;
  std::string description;
  std::string target;
};

struct kiln_module {
  std::shared_ptr<const kiln::capi::Contents> contents;
  unsigned computeUnits;
  std::vector<kiln::capi::LoadedFamily> families = {};
  std::vector<std::optional<kiln::LoadedKernel>> kernels = {};
};

namespace kiln::capi {

inline kiln_error *toCError(llvm::Error error) {
  return error ? new kiln_error{toString(std::move(error))} : nullptr;
}

/// Gives the caller what `make` builds of a value, or else its error.
template <typename T, typename Handle>
kiln_error *deliver(llvm::Expected<T> value, Handle **result, auto make) {
  *result = value ? new Handle(make(std::move(*value))) : nullptr;
  return toCError(value.takeError());
}

} // namespace kiln::capi

#endif // KILN_LIB_CAPI_HANDLES_H
