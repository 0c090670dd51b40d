//===- Family.h - Calls of a family, on tensors -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_FAMILY_H
#define KILN_PYTHON_SRC_FAMILY_H

#include "Kernel.h"

#include <optional>

namespace kiln::python {

class Family {
public:
  Family(std::shared_ptr<Bundle> bundle, size_t index);

  nb::object getName() const { return decode(info->name); }
  const nb::tuple &getParameters() const { return parameters; }
  nb::tuple getSpecializations() const;

  /// Queues a member on PyTorch's current stream, on the tensors' GPU.
  void launch(std::optional<kiln_dim3> grid, const nb::args &args,
              const nb::kwargs &kwargs) const;
  Kernel choose(const nb::args &args, const nb::kwargs &kwargs) const;

private:
  class Call;

  std::shared_ptr<Bundle> bundle;
  size_t index;
  const kiln_family *info;
  nb::tuple parameters;
  nb::dict positions;
  /// Whether a member has a hint about a buffer's size, which is slow to read.
  bool checksSizes = false;
};

/// `family[grid]`.
struct FamilyOnGrid {
  const Family &family;
  nb::object familyOwner;
  kiln_dim3 grid;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_FAMILY_H
