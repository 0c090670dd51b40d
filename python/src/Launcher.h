//===- Launcher.h - Launches with Triton's arguments ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_LAUNCHER_H
#define KILN_PYTHON_SRC_LAUNCHER_H

#include "Kernel.h"

namespace kiln::python {

class ArgumentPack;

/// A kernel on a device, which takes the values of a Triton function's
/// parameters as Triton's launchers do. Triton has chosen the kernel by their
/// types, so they are converted and not checked.
class Launcher {
public:
  /// `signature` has Triton's type for each parameter, nested as tuples are.
  Launcher(const Kernel &kernel, const Device &device, nb::handle signature);

  void launch(kiln_dim3 grid, nb::handle stream,
              llvm::ArrayRef<nb::handle> values) const;
  nb::tuple preview(kiln_dim3 grid, llvm::ArrayRef<nb::handle> values) const;

  /// As in Triton, a grid with a negative size is empty.
  static uint32_t readGridSize(nb::handle size);
  /// Takes one to three sizes.
  static kiln_dim3 readGrid(nb::handle grid);

private:
  struct Parameter {
    enum class Kind : uint8_t { Constant, Value, Descriptor, Tuple };

    explicit Parameter(nb::handle type);
    void pack(nb::handle value, ArgumentPack &arguments) const;
    void packElements(llvm::ArrayRef<nb::handle> values,
                      ArgumentPack &arguments) const;

    Kind kind = Kind::Tuple;
    std::vector<Parameter> elements;
  };

  void pack(llvm::ArrayRef<nb::handle> values, ArgumentPack &arguments) const;

  Kernel kernel;
  Parameter parameters;
  const kiln_module *module;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_LAUNCHER_H
