//===- TorchLaunch.h - Launches on PyTorch's tensors ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_TORCHLAUNCH_H
#define KILN_PYTHON_SRC_TORCHLAUNCH_H

#include "Kernel.h"

namespace kiln::python {

/// `kernel[grid]`. Nothing has compared its arguments with the kernel's types,
/// so a call checks each.
class KernelOnGrid {
public:
  KernelOnGrid(nb::pointer_and_handle<Kernel> kernel, nb::handle grid);

  /// Queues the kernel on PyTorch's current stream, on the tensors' GPU.
  void launch(const nb::args &values, nb::handle block) const;

private:
  const Kernel &kernel;
  nb::object kernelOwner;
  kiln_dim3 grid;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_TORCHLAUNCH_H
