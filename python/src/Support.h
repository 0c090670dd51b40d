//===- Support.h - Errors and text, for Python ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_SUPPORT_H
#define KILN_PYTHON_SRC_SUPPORT_H

#include <nanobind/nanobind.h>

#include <string_view>

namespace kiln::python {

namespace nb = nanobind;

/// Owns what a function of Python's C API returns, or throws its error.
inline nb::object stealOrThrow(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

/// Names and messages may hold any bytes.
inline nb::object decode(std::string_view text) {
  return stealOrThrow(
      PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

/// Refuses bytes that a zero among them would cut short.
inline const char *getCString(nb::handle bytes) {
  char *text = nullptr;
  if (PyBytes_AsStringAndSize(bytes.ptr(), &text, /*length=*/nullptr) != 0)
    throw nb::python_error();
  return text;
}

/// Raises a Python exception. `format` is as for `str.format`.
template <typename... Values>
[[noreturn]] void raiseError(nb::handle type, const char *format,
                             const Values &...values) {
  PyErr_SetObject(type.ptr(), nb::str(format).format(values...).ptr());
  throw nb::python_error();
}

/// One of the classes of kiln._types.
inline nb::object getType(const char *name) {
  return nb::module_::import_("kiln._types").attr(name);
}

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_SUPPORT_H
