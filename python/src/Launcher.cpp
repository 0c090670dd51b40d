//===- Launcher.cpp - Launches with Triton's arguments --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launcher.h"

#include "ArgumentPack.h"
#include "Values.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace kiln::python;
using llvm::ArrayRef;

/// Integers wrap, so an i1 is its value's lowest bit. An f32 overflows to
/// infinity, and a bf16 is the upper half of one.
static uint64_t convertNumber(nb::handle value, const kiln::DType &dtype) {
  if (!dtype.isFloat())
    return Integer::read(value).bits & llvm::maxUIntN(dtype.bits);
  if (dtype.name != "f32" && dtype.name != "bf16")
    return encodeNumber(value, dtype);
  auto single = static_cast<float>(readFloat(value));
  return std::bit_cast<uint32_t>(single) >> (32 - dtype.bits);
}

static uint64_t readAddress(nb::handle value) {
  if (value.is_none())
    return 0;
  if (PyLong_Check(value.ptr()))
    return Integer::read(value).bits;
  Tensor tensor(value);
  if (tensor.isOnGPU == false && tensor.address != 0 &&
      !nb::bool_(tensor.owner.attr("is_pinned")()))
    raiseError(
        PyExc_ValueError,
        "Pointer argument cannot be accessed from the GPU (cpu tensor?)");
  return tensor.address;
}

static void packValue(nb::handle value, ArgumentPack &arguments) {
  const Argument &argument = arguments.getNext();
  if (argument.kind == KILN_ARGUMENT_POINTER)
    arguments.add(readAddress(value));
  else if (argument.kind == KILN_ARGUMENT_SCALAR)
    arguments.add(convertNumber(value, *argument.dtype));
  else
    raiseError(PyExc_TypeError, "the signature has a pointer or a scalar here");
}

/// In Triton's IR, a descriptor's sizes and strides follow it. For a chip
/// without TMA, Triton replaces the descriptor itself with its address, another
/// copy of those, and an i1 for each flag that the release has.
static void packDescriptor(nb::handle value, ArgumentPack &arguments) {
  nb::object base = value.attr("base");
  nb::tuple shape(nb::getattr(value, "shape"));
  nb::tuple strides(nb::getattr(value, "strides"));
  uint32_t flags = readDescriptorFlags(value);
  auto packExtents = [&] {
    for (const nb::tuple *extents : {&shape, &strides})
      for (nb::handle extent : *extents)
        packValue(extent, arguments);
  };

  if (arguments.getNext().kind == KILN_ARGUMENT_DESCRIPTOR) {
    arguments.addDescriptor(readAddress(base), shape, strides, flags);
  } else {
    packValue(base, arguments);
    packExtents();
    for (uint32_t flag : {KILN_DESCRIPTOR_PAD_NAN, KILN_DESCRIPTOR_ROUND_TF32})
      if (llvm::StringRef(arguments.getNext().type) == "i1")
        packValue(nb::bool_((flags & flag) != 0), arguments);
  }
  packExtents();
}

Launcher::Parameter::Parameter(nb::handle type) {
  if (!nb::isinstance<nb::str>(type)) {
    for (nb::handle element : type)
      elements.emplace_back(element);
    return;
  }
  llvm::StringRef name = nb::cast<const char *>(type);
  kind = name == "constexpr"              ? Kind::Constant
         : name.starts_with("tensordesc") ? Kind::Descriptor
                                          : Kind::Value;
}

void Launcher::Parameter::pack(nb::handle value,
                               ArgumentPack &arguments) const {
  switch (kind) {
  case Kind::Constant:
    return;
  case Kind::Value:
    return packValue(value, arguments);
  case Kind::Descriptor:
    return packDescriptor(value, arguments);
  case Kind::Tuple:
    nb::tuple tuple(value);
    return packElements(getItems(tuple), arguments);
  }
}

void Launcher::Parameter::packElements(ArrayRef<nb::handle> values,
                                       ArgumentPack &arguments) const {
  if (values.size() != elements.size())
    raiseError(PyExc_TypeError, "the signature has {} values, not {}",
               elements.size(), values.size());
  for (auto [element, value] : llvm::zip_equal(elements, values))
    element.pack(value, arguments);
}

Launcher::Launcher(const Kernel &kernel, const Device &device,
                   nb::handle signature)
    : kernel(kernel), parameters(signature),
      module(kernel.bundle->getModule(device)) {}

void Launcher::pack(ArrayRef<nb::handle> values,
                    ArgumentPack &arguments) const {
  try {
    parameters.packElements(values, arguments);
  } catch (nb::python_error &error) {
    arguments.raiseForNext(error);
  }
}

void Launcher::launch(kiln_dim3 grid, nb::handle stream,
                      ArrayRef<nb::handle> values) const {
  ArgumentPack arguments(kernel);
  pack(values, arguments);
  arguments.launch(module, stream, grid);
}

nb::tuple Launcher::preview(kiln_dim3 grid, ArrayRef<nb::handle> values) const {
  ArgumentPack arguments(kernel);
  pack(values, arguments);
  return arguments.preview(module, grid);
}

uint32_t Launcher::readGridSize(nb::handle size) {
  Integer number = Integer::read(size);
  if (number.isNegative)
    return 0;
  if (number.bits > INT32_MAX)
    raiseError(PyExc_OverflowError, "a grid's sizes are below 2^31, not {}",
               size);
  return number.bits;
}

kiln_dim3 Launcher::readGrid(nb::handle grid) {
  nb::tuple sizes(grid);
  if (sizes.empty())
    raiseError(PyExc_ValueError, "the grid has no sizes");
  auto readAxis = [&](size_t axis) {
    return axis < sizes.size() ? readGridSize(sizes[axis]) : 1;
  };
  return {readAxis(0), readAxis(1), readAxis(2)};
}
