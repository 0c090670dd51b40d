//===- Launches.cpp - Modules and launches, for C -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Handles.h"
#include "kiln/Bundle/Errors.h"

#include <cstring>

using namespace kiln;
using namespace kiln::capi;
using namespace llvm;

static Expected<kiln_module> load(Device &device, const kiln_bundle &given) {
  const Bundle &bundle = given.contents->bundle;
  kiln_module module{given.contents, device.getComputeUnits()};
  std::vector<const Family::Member *> all;
  for (const Family &family : given.contents->families) {
    LoadedFamily &loaded = module.families.emplace_back();
    loaded.refusal = toString(
        selectMembers(device, bundle, family).moveInto(loaded.members));
    append_range(all, loaded.members);
  }
  if (all.empty() && !bundle.kernels.empty())
    return makeError("kernel '{0}': {1}", bundle.kernels.front().name,
                     module.families.front().refusal);
  if (Error error =
          LoadedKernel::loadAll(device, bundle, all).moveInto(module.kernels))
    return error;
  return module;
}

kiln_error *kiln_module_load(kiln_device *device, const kiln_bundle *bundle,
                             kiln_module **module) {
  return deliver(load(*device->gpu, *bundle), module, std::identity());
}

void kiln_module_destroy(kiln_module *module) { delete module; }

static std::optional<Dim3> readDim3(const kiln_dim3 *sizes) {
  return sizes ? std::optional(Dim3{sizes->x, sizes->y, sizes->z})
               : std::nullopt;
}

template <typename T>
static uint64_t readAs(const void *value) {
  T bits;
  std::memcpy(&bits, value, sizeof(T));
  return bits;
}

static uint64_t readBits(const void *value, unsigned bytes) {
  return bytes == 8   ? readAs<uint64_t>(value)
         : bytes == 4 ? readAs<uint32_t>(value)
         : bytes == 2 ? readAs<uint16_t>(value)
                      : readAs<uint8_t>(value);
}

/// Fails if a pointer that must lead somewhere is null. `lanes` has room, so
/// that what `value` refers to does not move.
static bool readArgument(const void *given, kiln_argument_kind kind,
                         size_t length, unsigned bytes,
                         SmallVectorImpl<uint64_t> &lanes,
                         ArgumentValue &value) {
  if (!given)
    return false;
  if (kind == KILN_ARGUMENT_DESCRIPTOR) {
    const auto &descriptor = *static_cast<const kiln_descriptor *>(given);
    value.bits = bit_cast<uint64_t>(descriptor.address);
    value.shape = {descriptor.shape, length};
    value.strides = {descriptor.strides, length};
    return descriptor.shape && descriptor.strides;
  }
  if (kind == KILN_ARGUMENT_VECTOR) {
    for (size_t lane = 0; lane < length; ++lane)
      lanes.push_back(
          readBits(static_cast<const char *>(given) + lane * bytes, bytes));
    value.lanes = ArrayRef(lanes).take_back(length);
    return true;
  }
  value.bits = readBits(given, bytes);
  return true;
}

static Error readFlags(uint32_t flags, DescriptorOptions &options) {
  options.padsWithNaN = flags & KILN_DESCRIPTOR_PAD_NAN;
  options.roundsToTF32 = flags & KILN_DESCRIPTOR_ROUND_TF32;
  if (flags & ~(KILN_DESCRIPTOR_PAD_NAN | KILN_DESCRIPTOR_ROUND_TF32))
    return makeError("the flags {0:x} are unknown", flags);
  return Error::success();
}

static std::string explainAbsence(const kiln_module &module, size_t kernel) {
  for (auto [view, family] : zip(module.contents->familyViews, module.families))
    if (is_contained(view.members, kernel) && family.members.empty())
      return family.refusal;
  return "others of its family suit the device better";
}

using RequestUser =
    function_ref<Error(const LoadedKernel &, const LaunchRequest &)>;

/// Gives `use` the request, with the values of `arguments`.
static Error readRequest(const kiln_module &module, size_t index,
                         LaunchRequest request,
                         ArrayRef<const void *> arguments,
                         const uint32_t *flags, RequestUser use) {
  const KernelView &view = module.contents->kernelViews[index];
  if (arguments.size() != view.arguments.size())
    return makeError("the kernel takes {0} arguments, not {1}",
                     view.arguments.size(), arguments.size());
  // These hold the 4 KiB of parameters that every driver takes, as addresses.
  SmallVector<ArgumentValue, 512> values(arguments.size());
  SmallVector<uint64_t, 512> lanes;
  lanes.reserve(view.numLanes);
  auto describe = [&](size_t i) {
    return describeArgument(module.contents->bundle.kernels[index].arguments[i],
                            i);
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!readArgument(arguments[i], view.arguments[i].kind,
                      view.arguments[i].length, view.valueBytes[i], lanes,
                      values[i]))
      return makeError(
          "{0}: a null pointer stands where its value's address belongs",
          describe(i));
    if (flags)
      if (Error error = readFlags(flags[i], values[i].options))
        return addPlace(describe(i), std::move(error));
  }
  request.values = values;
  if (!module.kernels[index])
    return makeError("it is not loaded, as {0}", explainAbsence(module, index));
  return use(*module.kernels[index], request);
}

static kiln_error *withRequest(const kiln_module *module, size_t kernel,
                               kiln_dim3 grid, const kiln_dim3 *block,
                               ArrayRef<const void *> arguments,
                               const uint32_t *flags, RequestUser use) {
  if (!module)
    return new kiln_error{"the module is not loaded"};
  if (kernel >= module->kernels.size())
    return toCError(makeError("there is no kernel {0}: the bundle has {1}",
                              kernel, module->kernels.size()));
  LaunchRequest request{*readDim3(&grid), readDim3(block)};
  Error error = readRequest(*module, kernel, request, arguments, flags, use);
  if (!error)
    return nullptr;
  const std::string &name = module->contents->bundle.kernels[kernel].name;
  return toCError(addPlace("kernel '" + name + "'", std::move(error)));
}

kiln_error *kiln_launch(const kiln_module *module, size_t kernel, void *stream,
                        kiln_dim3 grid, const kiln_dim3 *block,
                        const void *const *arguments, size_t count) {
  return kiln_launch_with_flags(module, kernel, stream, grid, block, arguments,
                                nullptr, count);
}

kiln_error *kiln_launch_with_flags(const kiln_module *module, size_t kernel,
                                   void *stream, kiln_dim3 grid,
                                   const kiln_dim3 *block,
                                   const void *const *arguments,
                                   const uint32_t *flags, size_t count) {
  auto launch = [&](const LoadedKernel &loaded, const LaunchRequest &request) {
    return loaded.launch(request, stream);
  };
  return withRequest(module, kernel, grid, block, {arguments, count}, flags,
                     launch);
}

kiln_error *kiln_preview_launch(const kiln_module *module, size_t kernel,
                                kiln_dim3 grid, const kiln_dim3 *block,
                                const void *const *arguments,
                                const uint32_t *flags, size_t count,
                                const kiln_variant **variant,
                                uint64_t *blocks) {
  *variant = nullptr;
  *blocks = 0;
  auto preview = [&](const LoadedKernel &loaded, const LaunchRequest &request) {
    return loaded.plan(request, [&](const HardwareLaunch &launch) {
      *variant =
          &module->contents->kernelViews[kernel].getView(*launch.variant);
      *blocks += product_of(launch.grid, uint64_t{1});
      return Error::success();
    });
  };
  return withRequest(module, kernel, grid, block, {arguments, count}, flags,
                     preview);
}

//===----------------------------------------------------------------------===//
// Families
//===----------------------------------------------------------------------===//

static Error readValue(const kiln_value &given,
                       SmallVectorImpl<uint64_t> &lanes, CallValue &value) {
  using Kind = CallValue::Kind;
  static_assert(static_cast<int>(Kind::Descriptor) == KILN_VALUE_VIEW);
  if (static_cast<unsigned>(given.kind) > KILN_VALUE_VIEW)
    return makeError("the kind {0} is unknown", static_cast<int>(given.kind));
  value.kind = static_cast<Kind>(given.kind);
  value.data.bits = given.integer;
  value.real = given.real;
  if (given.type && *given.type) {
    Expected<const DType &> dtype = lookupDType(given.type);
    if (!dtype)
      return dtype.takeError();
    value.dtype = &*dtype;
  }
  if (value.kind == Kind::Text)
    value.text = given.address ? static_cast<const char *>(given.address) : "";
  if (value.kind == Kind::Pointer) {
    value.data.bits = bit_cast<uint64_t>(given.address);
    if (given.integer > 0)
      value.data.extent = given.integer;
  }
  if (value.kind == Kind::Vector && !value.dtype)
    return makeError("a vector needs a type");
  if (bool isVector = value.kind == Kind::Vector;
      (isVector || value.kind == Kind::Descriptor) &&
      !readArgument(given.address,
                    isVector ? KILN_ARGUMENT_VECTOR : KILN_ARGUMENT_DESCRIPTOR,
                    static_cast<uint32_t>(given.integer),
                    isVector ? value.dtype->getBytes() : 0, lanes, value.data))
    return makeError("a null pointer stands where its value's address belongs");
  return readFlags(given.flags, value.data.options);
}

/// Gives `use` the member that suits `given`.
static Error choose(const kiln_module &module, size_t index,
                    ArrayRef<kiln_value> given,
                    function_ref<Error(const Family::Choice &)> use) {
  const Family &family = module.contents->families[index];
  ArrayRef<Family::Parameter> parameters = family.getParameters();
  const LoadedFamily &loaded = module.families[index];
  if (loaded.members.empty())
    return createStringError(loaded.refusal);
  if (given.size() != parameters.size())
    return makeError("the family takes {0} values, not {1}", parameters.size(),
                     given.size());
  SmallVector<uint64_t, 512> lanes;
  lanes.reserve(sum_of(map_range(given, [](const kiln_value &value) -> size_t {
    return value.kind == KILN_VALUE_VECTOR ? uint32_t(value.integer) : 0;
  })));
  SmallVector<CallValue, 128> values(given.size());
  for (size_t i = 0; i < given.size(); ++i)
    if (Error error = readValue(given[i], lanes, values[i]))
      return addPlace(describeArgument({parameters[i].name.str()}, i),
                      std::move(error));
  Family::Choice choice;
  if (Error error = family.choose(
          loaded.members,
          [&](const Family::Member &) { return ArrayRef(values); }, choice))
    return error;
  return use(choice);
}

static kiln_error *withChoice(const kiln_module *module, size_t family,
                              ArrayRef<kiln_value> values,
                              function_ref<Error(const Family::Choice &)> use) {
  if (!module)
    return new kiln_error{"the module is not loaded"};
  if (family >= module->families.size())
    return toCError(makeError("there is no family {0}: the bundle has {1}",
                              family, module->families.size()));
  return toCError(
      addPlace("kernel '" + module->contents->families[family].getName() + "'",
               choose(*module, family, values, use)));
}

kiln_error *kiln_call(const kiln_module *module, size_t family, void *stream,
                      const kiln_dim3 *grid, const kiln_dim3 *block,
                      const kiln_value *values, size_t count) {
  auto launchChoice = [&](const Family::Choice &choice) -> Error {
    const Kernel &kernel = *choice.member->kernel;
    LaunchRequest request{.block = readDim3(block),
                          .values = choice.values,
                          .computeUnits = module->computeUnits};
    if (grid)
      request.grid = *readDim3(grid);
    else if (!kernel.specialization.grid)
      return makeError("it has no grid of its own, so the call must give one");
    else if (Error error = computeGrid(kernel, request).moveInto(request.grid))
      return error;
    request.values = request.values.take_front(kernel.arguments.size());
    return module->kernels[choice.member->index]->launch(request, stream);
  };
  return withChoice(module, family, {values, count}, launchChoice);
}

kiln_error *kiln_choose(const kiln_module *module, size_t family,
                        const kiln_value *values, size_t count,
                        size_t *member) {
  *member = 0;
  return withChoice(
      module, family, {values, count}, [&](const Family::Choice &choice) {
        *member = choice.member -
                  module->contents->families[family].getMembers().data();
        return Error::success();
      });
}
