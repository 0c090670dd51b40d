//===- Torch.cpp - What a launch needs of PyTorch -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch.h"

using namespace kiln::python;

namespace {
/// The references are never released.
struct Torch {
  static Torch &get();
  const Device &getDevice(int gpu);

  std::string runtime;
  nb::handle getCurrentDevice;
  nb::handle getCurrentStream;
  std::map<int, const Device *> devices = {};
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

Tensor Placement::add(nb::handle value) {
  Tensor tensor(value);
  if (tensor.isOnGPU != true)
    raiseError(PyExc_ValueError,
               "the tensor is on {.device}, not on a GPU of NVIDIA or AMD",
               value);
  int device = nb::cast<int>(tensor.owner.attr("get_device")());
  if (gpu && gpu != device)
    raiseError(PyExc_ValueError,
               "the tensor is on GPU {}, but those before it are on GPU {}",
               device, *gpu);
  gpu = device;
  return tensor;
}

int Placement::getGPU() {
  if (!gpu)
    gpu = nb::cast<int>(Torch::get().getCurrentDevice());
  return *gpu;
}

const kiln_module *Placement::getModule(Bundle &bundle) {
  return bundle.getModule(Torch::get().getDevice(getGPU()));
}

nb::object Placement::getStream() {
  return Torch::get().getCurrentStream(getGPU());
}

uint64_t kiln::python::getBytesLeft(const Tensor &tensor) {
  nb::object storage = tensor.owner.attr("untyped_storage")();
  return Integer::read(storage.attr("data_ptr")()).bits +
         Integer::read(storage.attr("nbytes")()).bits - tensor.address;
}

kiln_dim3 kiln::python::readDim3(nb::handle sizes) {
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
