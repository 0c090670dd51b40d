//===- Values.cpp - Reads Python's numbers and tensors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include "kiln-c/Runtime.h"
#include "llvm/ADT/APFloat.h"

#include <cmath>

using namespace kiln::python;
using llvm::APFloat;

llvm::SmallVector<nb::handle, 32>
kiln::python::getItems(const nb::tuple &tuple) {
  llvm::SmallVector<nb::handle, 32> items;
  for (nb::handle item : tuple)
    items.push_back(item);
  return items;
}

Integer Integer::read(nb::handle value) {
  nb::object number = stealOrThrow(PyNumber_Index(value.ptr()));
  int overflow = 0;
  int64_t small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (!overflow)
    return {static_cast<uint64_t>(small), small < 0};
  uint64_t large = 0;
  if (!nb::try_cast(number, large))
    raiseError(PyExc_OverflowError, "{} does not fit 64 bits", number);
  return {large, false};
}

bool Integer::fits(unsigned width) const {
  return isNegative ? llvm::isIntN(width, bits) : llvm::isUIntN(width, bits);
}

double kiln::python::readFloat(nb::handle value) {
  double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred())
    throw nb::python_error();
  return number;
}

static std::optional<uint64_t> encodeFloat(double number,
                                           const kiln::DType &dtype) {
  APFloat result(number);
  bool losesInfo = false;
  APFloat::opStatus status = result.convert(
      dtype.getSemantics(), APFloat::rmNearestTiesToEven, &losesInfo);
  if ((status & APFloat::opOverflow) || result.isNaN() != std::isnan(number))
    return std::nullopt;
  return result.bitcastToAPInt().getZExtValue();
}

uint64_t kiln::python::encodeNumber(nb::handle value, const DType &dtype) {
  std::optional<uint64_t> bits;
  if (dtype.isFloat())
    bits = encodeFloat(readFloat(value), dtype);
  else if (Integer integer = Integer::read(value); integer.fits(dtype.bits))
    bits = integer.bits & llvm::maxUIntN(dtype.bits);
  if (!bits)
    raiseError(PyExc_ValueError, "{} does not fit {}", value,
               decode(dtype.name));
  return *bits;
}

/// With a default, nanobind would read it twice under the stable ABI.
std::optional<bool> kiln::python::readIsCUDA(nb::handle value) {
  static PyObject *name = PyUnicode_InternFromString("is_cuda");
  if (nb::object flag = nb::steal(PyObject_GetAttr(value.ptr(), name)))
    return flag.is(Py_True);
  PyErr_Clear();
  return std::nullopt;
}

Tensor::Tensor(nb::handle value)
    : owner(nb::borrow(value)), isOnGPU(readIsCUDA(value)) {
  if (!isOnGPU.has_value()) {
    if (!nb::hasattr(value, "data_ptr"))
      raiseError(PyExc_TypeError, "the kernel takes a tensor, not {.__name__}",
                 value.type());
    owner = nb::getattr(value, "base", value);
    isOnGPU = readIsCUDA(owner);
  }
  address = Integer::read(value.attr("data_ptr")()).bits;
}

bool kiln::python::isDescriptor(nb::handle value) {
  return nb::hasattr(value, "strides") &&
         nb::hasattr(nb::getattr(value, "base", nb::none()), "data_ptr");
}

uint32_t kiln::python::readDescriptorFlags(nb::handle descriptor) {
  uint32_t flags = 0;
  nb::object padding = nb::getattr(descriptor, "padding", nb::none());
  const char *name = "zero";
  bool isText = padding.is_none() || nb::try_cast(padding, name);
  if (isText && llvm::StringRef(name) == "nan")
    flags |= KILN_DESCRIPTOR_PAD_NAN;
  else if (!isText || llvm::StringRef(name) != "zero")
    raiseError(PyExc_ValueError, "padding is 'zero' or 'nan', not {!r}",
               padding);
  if (nb::bool_(nb::getattr(descriptor, "round_f32_to_tf32", nb::none())))
    flags |= KILN_DESCRIPTOR_ROUND_TF32;
  return flags;
}
