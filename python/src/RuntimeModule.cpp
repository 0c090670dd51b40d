//===- RuntimeModule.cpp - The module kiln._runtime -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln/_runtime.pyi describes it.
//
//===----------------------------------------------------------------------===//

#include "Dispatcher.h"
#include "Family.h"
#include "Recordings.h"
#include "Torch.h"
#include "TorchLaunch.h"

#include <nanobind/stl/string.h>

using namespace kiln::python;
using namespace nb::literals;

static nb::list getKernels(kiln_bundle *handle) {
  auto bundle = std::make_shared<Bundle>(handle);
  nb::list kernels;
  while (const kiln_family *family = kiln_bundle_family(handle, kernels.size()))
    kernels.append(family->is_plain
                       ? nb::cast(Kernel(bundle, family->members[0]))
                       : nb::cast(Family(bundle, kernels.size())));
  return kernels;
}

static nb::list readBytes(const nb::bytes &bytes) {
  kiln_bundle *bundle = nullptr;
  check(kiln_bundle_from_memory(bytes.data(), bytes.size(), &bundle));
  return getKernels(bundle);
}

static nb::list readFile(const nb::bytes &path) {
  kiln_bundle *bundle = nullptr;
  check(kiln_bundle_from_file(getCString(path), &bundle));
  return getKernels(bundle);
}

/// The call that Triton and Inductor make of a launcher.
static void callLauncher(const Launcher &launcher, nb::handle x, nb::handle y,
                         nb::handle z, nb::handle stream, nb::handle function,
                         nb::handle kernelMetadata, nb::handle launchMetadata,
                         nb::handle enterHook, nb::handle exitHook,
                         const nb::args &values) {
  kiln_dim3 grid{Launcher::readGridSize(x), Launcher::readGridSize(y),
                 Launcher::readGridSize(z)};
  if (!enterHook.is_none())
    enterHook(launchMetadata);
  launcher.launch(grid, stream, getItems(values));
  if (!exitHook.is_none())
    exitHook(launchMetadata);
}

NB_MODULE(_runtime, module) {
  // PyTorch's caches keep kernels past the interpreter's end.
  nb::set_leak_warnings(false);

  module.attr("version") = kiln_runtime_version();
  module.def("read_bytes", readBytes, "bundle"_a);
  module.def("read_file", readFile, "path"_a);

  nb::class_<Device>(module, "Device", nb::is_final())
      .def_static("get", Device::get, "runtime"_a, "index"_a,
                  nb::rv_policy::reference)
      .def_prop_ro("description",
                   [](const Device &device) {
                     return decode(kiln_device_description(device.handle));
                   })
      .def_prop_ro("target", [](const Device &device) {
        return kiln_device_target(device.handle);
      });

  nb::class_<KernelOnGrid>(module, "KernelOnGrid", nb::is_final())
      .def("__call__", &KernelOnGrid::launch, "arguments"_a,
           "block"_a = nb::none());

  nb::class_<Kernel>(module, "Kernel", nb::is_final(),
                     nb::is_weak_referenceable())
      .def_prop_ro("name", &Kernel::getName)
      .def_prop_ro("arguments", &Kernel::describeArguments)
      .def_prop_ro("constants", &Kernel::getConstants)
      .def_prop_ro("variants", &Kernel::describeVariants)
      .def_prop_ro("binaries", &Kernel::describeBinaries)
      .def("__getitem__",
           [](nb::pointer_and_handle<Kernel> kernel, nb::handle grid) {
             return KernelOnGrid(kernel, grid);
           });

  nb::class_<FamilyOnGrid>(module, "FamilyOnGrid", nb::is_final())
      .def("__call__", [](const FamilyOnGrid &self, const nb::args &args,
                          const nb::kwargs &kwargs) {
        self.family.launch(self.grid, args, kwargs);
      });

  nb::class_<Family>(module, "Family", nb::is_final())
      .def_prop_ro("name", &Family::getName)
      .def_prop_ro("parameters", &Family::getParameters)
      .def_prop_ro("specializations", &Family::getSpecializations)
      .def("choose", &Family::choose)
      .def("__call__",
           [](const Family &family, const nb::args &args,
              const nb::kwargs &kwargs) {
             family.launch(std::nullopt, args, kwargs);
           })
      .def("__getitem__", [](nb::pointer_and_handle<Family> family,
                             nb::handle grid) {
        return FamilyOnGrid{*family.p, nb::borrow(family.h), readDim3(grid)};
      });

  module.def("describe_chip", describeChip, "name"_a);
  module.def("write_recording", writeRecording, "path"_a, "parts"_a);
  nb::class_<Recording>(module, "Recording", nb::is_final())
      .def(nb::init<const nb::bytes &>(), "path"_a)
      .def_prop_ro("notes", &Recording::getNotes)
      .def("extract", &Recording::extract, "index"_a, "chip"_a);

  nb::class_<Launcher>(module, "Launcher", nb::is_final())
      .def(nb::init<const Kernel &, const Device &, nb::handle>(), "kernel"_a,
           "device"_a, "signature"_a)
      .def("__call__", callLauncher, "grid_x"_a, "grid_y"_a, "grid_z"_a,
           "stream"_a.none(), "function"_a.none(), "kernel_metadata"_a.none(),
           "launch_metadata"_a.none(), "enter_hook"_a.none(),
           "exit_hook"_a.none(), "arguments"_a)
      .def(
          "preview",
          [](const Launcher &launcher, nb::handle grid,
             const nb::args &values) {
            return launcher.preview(Launcher::readGrid(grid), getItems(values));
          },
          "grid"_a, "arguments"_a);

  nb::class_<Dispatcher>(module, "Dispatcher", nb::is_final(),
                         nb::type_slots(Dispatcher::slots))
      .def(nb::init<nb::handle, nb::handle, nb::handle, nb::handle,
                    nb::handle>(),
           "parameters"_a, "constexprs"_a, "defaults"_a,
           "classify_tensor"_a = nb::none(), "scalars"_a = nb::tuple())
      .def("remember", &Dispatcher::remember, "args"_a, "kwargs"_a,
           "launcher"_a, "result"_a)
      .def("launch", &Dispatcher::launch, "grid"_a, "stream"_a.none(), "args"_a,
           "kwargs"_a)
      .def("clear", &Dispatcher::clear);
}
