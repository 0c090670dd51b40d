//===- Kernel.h - The runtime's handles -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_KERNEL_H
#define KILN_PYTHON_SRC_KERNEL_H

#include "Support.h"
#include "kiln-c/Runtime.h"
#include "kiln/Bundle/DType.h"

#include <map>
#include <memory>
#include <vector>

namespace kiln::python {

/// Raises `error` as a kiln.Error, unless it is null.
void check(kiln_error *error);

/// A GPU in the context that PyTorch uses. It stays open for the rest of the
/// process.
struct Device {
  static Device &get(const std::string &runtime, int index);

  kiln_device *handle = nullptr;
};

/// Its modules are never unloaded, as a captured graph may still launch them.
class Bundle {
public:
  explicit Bundle(kiln_bundle *handle) : handle(handle, kiln_bundle_destroy) {}

  const kiln_bundle *get() const { return handle.get(); }
  /// Loads it at the first call for `device`.
  const kiln_module *getModule(const Device &device);

private:
  std::unique_ptr<kiln_bundle, decltype(&kiln_bundle_destroy)> handle;
  std::map<const Device *, kiln_module *> modules;
};

/// As a record of kiln._types.
nb::object describe(const kiln_variant &variant);

struct Argument : kiln_argument {
  /// Null for a pointer to anything.
  const DType *dtype;
  /// The last tensor type that was found to fit.
  mutable nb::object checkedDType = {};
};

struct Kernel {
  Kernel(std::shared_ptr<Bundle> bundle, size_t index);

  nb::object getName() const;
  /// These give tuples of the records of kiln._types.
  nb::tuple describeArguments() const;
  nb::tuple describeVariants() const;
  nb::tuple describeBinaries() const;
  nb::dict getConstants() const;

  std::shared_ptr<Bundle> bundle;
  size_t index;
  std::vector<Argument> arguments;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_KERNEL_H
