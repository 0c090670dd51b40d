//===- Kernel.cpp - The runtime's handles ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include "kiln/Bundle/Bundle.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

using namespace kiln::python;

void kiln::python::check(kiln_error *error) {
  if (!error)
    return;
  std::string message = kiln_error_message(error);
  kiln_error_destroy(error);
  raiseError(getType("Error"), "{}", decode(message));
}

Device &Device::get(const std::string &runtime, int index) {
  static std::map<std::pair<std::string, int>, Device> devices;
  Device &device = devices[{runtime, index}];
  if (device.handle)
    return device;
  if (runtime == "cuda")
    check(kiln_device_from_cuda_ordinal(index, &device.handle));
  else if (runtime == "hip")
    check(kiln_device_from_hip(index, &device.handle));
  else
    raiseError(PyExc_ValueError, "the runtimes are cuda and hip, not {!r}",
               decode(runtime));
  return device;
}

const kiln_module *Bundle::getModule(const Device &device) {
  kiln_module *&module = modules[&device];
  if (!module)
    check(kiln_module_load(device.handle, get(), &module));
  return module;
}

/// Calls `visit` on each item that `getItem` gives for `kernel`.
static void forEach(const Kernel &kernel, auto getItem, auto visit) {
  size_t position = 0;
  while (auto *item = getItem(kernel.bundle->get(), kernel.index, position++))
    visit(*item);
}

Kernel::Kernel(std::shared_ptr<Bundle> bundle, size_t index)
    : bundle(std::move(bundle)), index(index) {
  forEach(*this, kiln_bundle_argument, [&](const kiln_argument &argument) {
    arguments.push_back(
        {argument, *argument.type ? &llvm::cantFail(lookupDType(argument.type))
                                  : nullptr});
  });
}

nb::object Kernel::getName() const {
  return decode(kiln_bundle_kernel(bundle->get(), index)->name);
}

nb::tuple Kernel::describeArguments() const {
  static constexpr const char *kinds[] = {"pointer", "scalar", "vector",
                                          "descriptor"};
  nb::list all;
  for (const Argument &argument : arguments)
    all.append(getType("Argument")(decode(argument.name), kinds[argument.kind],
                                   argument.type, argument.length));
  return nb::tuple(all);
}

nb::object kiln::python::describe(const kiln_variant &variant) {
  return getType("Variant")(decode(variant.target), decode(variant.entry),
                            variant.warps, variant.registers,
                            variant.spill_bytes, variant.shared_bytes,
                            decode(variant.tiles));
}

nb::tuple Kernel::describeVariants() const {
  nb::list all;
  forEach(*this, kiln_bundle_variant,
          [&](const kiln_variant &variant) { all.append(describe(variant)); });
  return nb::tuple(all);
}

nb::tuple Kernel::describeBinaries() const {
  nb::list all;
  forEach(*this, kiln_bundle_binary, [&](const kiln_binary &binary) {
    all.append(getType("Binary")(decode(binary.target), binary.kind,
                                 nb::bytes(binary.data, binary.size)));
  });
  return nb::tuple(all);
}

nb::dict Kernel::getConstants() const {
  nb::dict all;
  forEach(*this, kiln_bundle_constant, [&](const kiln_constant &constant) {
    all[decode(constant.name)] = kiln::Constant::parseValue(constant.text);
  });
  return all;
}
