//===- Dispatcher.h - Repeats a Triton function's launches ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_DISPATCHER_H
#define KILN_PYTHON_SRC_DISPATCHER_H

#include "Launcher.h"
#include "llvm/ADT/SmallVector.h"

namespace kiln::python {

/// Maps the calls of one function on one device to their launchers. Most of
/// what a launch costs in Triton goes to binding and specialising arguments in
/// Python, which this spares every call that is like an earlier one.
///
/// Two calls are alike if they have the same options and constants, and no
/// release of Triton would specialise their other arguments differently.
class Dispatcher {
public:
  /// `classifyTensor` is None, or tells tensors apart by more than their type
  /// and alignment. `scalars` are the positions that are annotated as numbers.
  Dispatcher(nb::handle parameters, nb::handle constexprs, nb::handle defaults,
             nb::handle classifyTensor, nb::handle scalars);

  /// A call with a constant that has no hash is not remembered.
  void remember(const nb::tuple &args, const nb::dict &kwargs,
                nb::handle_t<Launcher> launcher, nb::handle result);
  /// The remembered result; or None, with nothing launched, for a new call.
  nb::object launch(nb::handle grid, nb::handle stream, const nb::tuple &args,
                    const nb::dict &kwargs) const;
  void clear() { known.clear(); }

  /// For the garbage collector, as a result refers to its function.
  static const PyType_Slot slots[];

private:
  struct Call {
    /// One for each parameter.
    llvm::SmallVector<nb::handle, 32> values;
    /// The same for the launcher, with the addresses of tensors on a GPU in
    /// their place, since each question to a tensor is slow.
    llvm::SmallVector<nb::object, 32> arguments = {};
    /// Equal for calls that are alike.
    nb::object key = {};
  };

  /// Nothing if the call does not fit the parameters.
  std::optional<Call> bind(const nb::tuple &args, const nb::dict &kwargs) const;
  kiln_dim3 readGrid(nb::handle grid, const Call &call) const;
  static int traverse(PyObject *self, visitproc visit, void *arg);

  nb::tuple names;
  nb::dict positions;
  nb::dict defaults;
  std::vector<bool> isConstexpr, isScalar;
  nb::object classifyTensor;
  /// A launcher and a result for each key.
  nb::dict known;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_DISPATCHER_H
