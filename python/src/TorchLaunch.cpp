//===- TorchLaunch.cpp - Launches on PyTorch's tensors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TorchLaunch.h"

#include "ArgumentPack.h"
#include "Torch.h"

using namespace kiln::python;

namespace {

/// Packs one call's values, and finds the GPU that its tensors are on.
class CheckedPack : public ArgumentPack {
public:
  using ArgumentPack::ArgumentPack;

  void addValue(nb::handle value);

  Placement placement;

private:
  uint64_t readAddress(nb::handle value);
};

} // namespace

static void checkDType(nb::object dtype, const Argument &argument) {
  if (dtype.is(argument.checkedDType))
    return;
  nb::module_::import_("kiln._dtypes").attr("check")(dtype, argument.type);
  argument.checkedDType = std::move(dtype);
}

static void checkSize(const Tensor &tensor, const Argument &argument) {
  if (argument.min_bytes == 0 && argument.max_bytes == UINT64_MAX)
    return;
  uint64_t size = getBytesLeft(tensor);
  if (size < argument.min_bytes || size > argument.max_bytes)
    raiseError(PyExc_ValueError,
               "the kernel assumes {} to {} bytes, but the tensor has {}",
               argument.min_bytes, argument.max_bytes, size);
}

uint64_t CheckedPack::readAddress(nb::handle value) {
  Tensor tensor = placement.add(value);
  checkDType(value.attr("dtype"), getNext());
  checkSize(tensor, getNext());
  return tensor.address;
}

void CheckedPack::addValue(nb::handle value) {
  const Argument &argument = getNext();
  switch (argument.kind) {
  case KILN_ARGUMENT_POINTER:
    return add(value.is_none() ? 0 : readAddress(value));
  case KILN_ARGUMENT_SCALAR:
    return add(encodeNumber(value, *argument.dtype));
  case KILN_ARGUMENT_VECTOR:
    return addVector(value);
  case KILN_ARGUMENT_DESCRIPTOR:
    if (isDescriptor(value))
      return addDescriptor(readAddress(value.attr("base")), value.attr("shape"),
                           value.attr("strides"), readDescriptorFlags(value));
    uint64_t address = readAddress(value);
    return addDescriptor(address, value.attr("shape"), value.attr("stride")(),
                         /*descriptorFlags=*/0);
  }
}

KernelOnGrid::KernelOnGrid(nb::pointer_and_handle<Kernel> kernel,
                           nb::handle grid)
    : kernel(*kernel.p), kernelOwner(nb::borrow(kernel.h)),
      grid(readDim3(grid)) {}

[[noreturn]] static void raiseWrongCount(const Kernel &kernel, size_t count) {
  nb::list names;
  for (nb::handle argument : kernel.describeArguments()) {
    nb::object name = argument.attr("name");
    names.append(nb::len(name) ? name : nb::getattr(argument, "kind"));
  }
  raiseError(PyExc_TypeError, "{} takes {} arguments ({}), not {}",
             kernel.getName(), names.size(), nb::str(", ").attr("join")(names),
             count);
}

void KernelOnGrid::launch(const nb::args &values, nb::handle block) const {
  if (values.size() != kernel.arguments.size())
    raiseWrongCount(kernel, values.size());
  CheckedPack pack(kernel);
  try {
    for (nb::handle value : values)
      pack.addValue(value);
  } catch (nb::python_error &error) {
    pack.raiseForNext(error);
  }
  std::optional<kiln_dim3> threads;
  if (!block.is_none())
    threads = readDim3(block);

  const kiln_module *module = pack.placement.getModule(*kernel.bundle);
  pack.launch(module, pack.placement.getStream(), grid,
              threads ? &*threads : nullptr);
}
