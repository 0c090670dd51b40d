//===- Values.h - Reads Python's numbers and tensors ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_VALUES_H
#define KILN_PYTHON_SRC_VALUES_H

#include "Support.h"
#include "kiln/Bundle/DType.h"
#include "llvm/ADT/SmallVector.h"

namespace kiln::python {

/// They last as long as `tuple`.
llvm::SmallVector<nb::handle, 32> getItems(const nb::tuple &tuple);

/// An integer from -2^63 to 2^64 - 1.
struct Integer {
  /// Takes whatever has `__index__`.
  static Integer read(nb::handle value);

  /// The IR does not say whether an integer is signed, so either reading does.
  bool fits(unsigned width) const;

  uint64_t bits;
  bool isNegative;
};

/// Takes whatever has `__float__`.
double readFloat(nb::handle value);

/// Nothing if `value` is not like a tensor of PyTorch's.
std::optional<bool> readIsCUDA(nb::handle value);

/// The bits of `value`, which `dtype` must hold but for a float's rounding.
uint64_t encodeNumber(nb::handle value, const DType &dtype);

/// A tensor, or what `triton.reinterpret` makes of one.
struct Tensor {
  explicit Tensor(nb::handle value);

  uint64_t address;
  /// The tensor that owns the memory.
  nb::object owner;
  /// Unknown for an object that only has an address.
  std::optional<bool> isOnGPU;
};

/// Whether `value` is laid out as Triton's TensorDescriptor is.
bool isDescriptor(nb::handle value);
/// The kiln_descriptor_flags of such a value.
uint32_t readDescriptorFlags(nb::handle descriptor);

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_VALUES_H
