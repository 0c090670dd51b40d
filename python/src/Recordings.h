//===- Recordings.h - Bundles that kiln.record writes -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_RECORDINGS_H
#define KILN_PYTHON_SRC_RECORDINGS_H

#include "Support.h"
#include "kiln/Bundle/Bundle.h"

namespace kiln::python {

/// The chip's own name and the size of its subgroups.
nb::tuple describeChip(const nb::bytes &name);

/// Writes one bundle. Each of `parts` is the bytes of a bundle of one kernel,
/// and the fields of the manifest to set in that kernel.
void writeRecording(const nb::bytes &path, const nb::list &parts);

/// A bundle from which kernels are taken one by one.
class Recording {
public:
  explicit Recording(const nb::bytes &path);

  /// For each kernel.
  nb::list getNotes() const;
  /// A bundle of one plain kernel for one chip, or None if there is no code.
  nb::object extract(size_t index, const std::string &chip) const;

private:
  kiln::Bundle bundle;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_RECORDINGS_H
