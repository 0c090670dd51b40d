//===- TorchLaunch.cpp - Launches on PyTorch's tensors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TorchLaunch.h"

#include "ArgumentPack.h"
#include "Values.h"

using namespace kiln::python;

namespace {

/// What a launch needs of PyTorch. The references are never released.
struct Torch {
  static Torch &get();
  const Device &getDevice(int gpu);

  std::string runtime;
  nb::handle getCurrentDevice;
  nb::handle getCurrentStream;
  std::map<int, const Device *> devices = {};
};

/// Packs one call's values, and finds the GPU that its tensors are on.
class CheckedPack : public ArgumentPack {
public:
  using ArgumentPack::ArgumentPack;

  void addValue(nb::handle value);

  std::optional<int> gpu;

private:
  uint64_t readAddress(nb::handle value);
};

} // namespace

Torch &Torch::get() {
  // An import lets other threads run, so a static's guard could deadlock.
  static std::optional<Torch> cached;
  if (!cached) {
    nb::object torch = nb::module_::import_("torch");
    bool isHIP = !torch.attr("version").attr("hip").is_none();
    // The public way to the stream takes longer than the launch.
    cached = {
        isHIP ? "hip" : "cuda",
        nb::getattr(torch.attr("cuda"), "current_device").release(),
        nb::getattr(torch.attr("_C"), "_cuda_getCurrentRawStream").release()};
  }
  return *cached;
}

const Device &Torch::getDevice(int gpu) {
  const Device *&device = devices[gpu];
  if (!device)
    device = &Device::get(runtime, gpu);
  return *device;
}

static void checkDType(nb::object dtype, const Argument &argument) {
  if (dtype.is(argument.checkedDType))
    return;
  nb::module_::import_("kiln._dtypes").attr("check")(dtype, argument.type);
  argument.checkedDType = std::move(dtype);
}

static void checkSize(const Tensor &tensor, const Argument &argument) {
  if (argument.min_bytes == 0 && argument.max_bytes == UINT64_MAX)
    return;
  nb::object storage = tensor.owner.attr("untyped_storage")();
  uint64_t size = Integer::read(storage.attr("data_ptr")()).bits +
                  Integer::read(storage.attr("nbytes")()).bits - tensor.address;
  if (size < argument.min_bytes || size > argument.max_bytes)
    raiseError(PyExc_ValueError,
               "the kernel assumes {} to {} bytes, but the tensor has {}",
               argument.min_bytes, argument.max_bytes, size);
}

uint64_t CheckedPack::readAddress(nb::handle value) {
  Tensor tensor(value);
  if (tensor.isOnGPU != true)
    raiseError(PyExc_ValueError,
               "the tensor is on {.device}, not on a GPU of NVIDIA or AMD",
               value);
  checkDType(value.attr("dtype"), getNext());
  checkSize(tensor, getNext());
  int device = nb::cast<int>(tensor.owner.attr("get_device")());
  if (gpu && gpu != device)
    raiseError(PyExc_ValueError,
               "the tensor is on GPU {}, but those before it are on GPU {}",
               device, *gpu);
  gpu = device;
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

static kiln_dim3 readDim3(nb::handle sizes) {
  auto require = [&](bool isValid) {
    if (!isValid)
      raiseError(PyExc_ValueError,
                 "a grid or a block has one to three sizes below 2^31, not {}",
                 sizes);
  };
  auto readSize = [&](nb::handle size) {
    Py_ssize_t number = PyNumber_AsSsize_t(size.ptr(), /*exc=*/nullptr);
    if (number == -1 && PyErr_Occurred())
      throw nb::python_error();
    require(number >= 0 && number <= INT32_MAX);
    return static_cast<uint32_t>(number);
  };
  // A tensor or an array of one integer is a sequence too.
  if (PyIndex_Check(sizes.ptr()))
    return {readSize(sizes), 1, 1};
  nb::tuple axes(sizes);
  require(!axes.empty() && axes.size() <= 3);
  auto readAxis = [&](size_t axis) {
    return axis < axes.size() ? readSize(axes[axis]) : 1;
  };
  return {readAxis(0), readAxis(1), readAxis(2)};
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

  Torch &torch = Torch::get();
  int gpu = pack.gpu ? *pack.gpu : nb::cast<int>(torch.getCurrentDevice());
  const kiln_module *module = kernel.bundle->getModule(torch.getDevice(gpu));
  pack.launch(module, torch.getCurrentStream(gpu), grid,
              threads ? &*threads : nullptr);
}
