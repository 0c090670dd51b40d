//===- Torch.h - What a launch needs of PyTorch -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_TORCH_H
#define KILN_PYTHON_SRC_TORCH_H

#include "Kernel.h"
#include "Values.h"

namespace kiln::python {

/// Finds the GPU that a call's tensors are on.
class Placement {
public:
  /// Refuses a tensor that is not on a GPU, or on another than those before it.
  Tensor add(nb::handle value);

  /// Without tensors, these are of PyTorch's current GPU.
  const kiln_module *getModule(Bundle &bundle);
  nb::object getStream();

private:
  int getGPU();

  std::optional<int> gpu;
};

/// From the tensor's address to the end of its storage.
uint64_t getBytesLeft(const Tensor &tensor);

/// Reads a grid or a block.
kiln_dim3 readDim3(nb::handle sizes);

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_TORCH_H
