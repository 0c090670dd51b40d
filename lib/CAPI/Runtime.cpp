//===- Runtime.cpp - Kiln's runtime, for C --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln-c/Runtime.h"
#include "kiln/Bundle/DType.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Runtime/Run.h"

#include <cstring>

using namespace kiln;
using namespace llvm;

namespace {

/// A kernel as the C interface shows it.
struct KernelView {
  explicit KernelView(const Kernel &kernel);
  void addTarget(const KernelTarget &target, const Bundle &bundle);

  kiln_kernel info;
  std::vector<kiln_variant> variants;
  std::vector<kiln_binary> binaries;
  std::vector<kiln_argument> arguments;
  /// The size of what the caller passes for each argument, or for each lane.
  std::vector<unsigned> valueBytes;
  /// Of all vector arguments.
  size_t numLanes = 0;
};

/// What a bundle shares with the modules that were loaded from it.
struct Contents {
  Bundle bundle;
  std::vector<KernelView> kernels = {};
};

} // namespace

struct kiln_error {
  std::string message;
};

struct kiln_bundle {
  std::shared_ptr<const Contents> contents;
};

struct kiln_device {
  std::unique_ptr<Device> gpu;
  std::string description;
  std::string target;
};

struct kiln_module {
  std::shared_ptr<const Contents> contents;
  std::vector<LoadedKernel> kernels;
};

static kiln_error *toCError(Error error) {
  return error ? new kiln_error{toString(std::move(error))} : nullptr;
}

/// Gives the caller what `make` builds of a value, or else its error.
template <typename T, typename Handle>
static kiln_error *deliver(Expected<T> value, Handle **result, auto make) {
  *result = value ? new Handle(make(std::move(*value))) : nullptr;
  return toCError(value.takeError());
}

uint32_t kiln_runtime_api_version() { return KILN_RUNTIME_API_VERSION; }
const char *kiln_runtime_version() { return KILN_VERSION; }

const char *kiln_error_message(const kiln_error *error) {
  return error->message.c_str();
}

void kiln_error_destroy(kiln_error *error) { delete error; }

//===----------------------------------------------------------------------===//
// Bundles
//===----------------------------------------------------------------------===//

static kiln_argument_kind getKind(Argument::Kind kind) {
  switch (kind) {
  case Argument::Kind::Pointer:
    return KILN_ARGUMENT_POINTER;
  case Argument::Kind::Scalar:
    return KILN_ARGUMENT_SCALAR;
  case Argument::Kind::Vector:
    return KILN_ARGUMENT_VECTOR;
  case Argument::Kind::Descriptor:
    return KILN_ARGUMENT_DESCRIPTOR;
  }
  llvm_unreachable("unknown kind of argument");
}

KernelView::KernelView(const Kernel &kernel)
    : info{kernel.name.c_str(), kernel.arguments.size()} {
  for (const Argument &argument : kernel.arguments) {
    const DType *dtype = argument.dtype.empty()
                             ? nullptr
                             : &cantFail(lookupDType(argument.dtype));
    uint64_t elementBytes = dtype ? dtype->getBytes() : 0;
    bool isVector = argument.kind == Argument::Kind::Vector;
    arguments.push_back(
        {.name = argument.name.c_str(),
         .kind = getKind(argument.kind),
         .type = dtype ? dtype->name.data() : "",
         .length = isVector ? argument.lanes : argument.rank,
         .divisibility = argument.divisibility,
         .min_bytes = SaturatingMultiply(argument.minElements, elementBytes),
         .max_bytes = argument.pointerRange ? static_cast<uint64_t>(maxIntN(
                                                  argument.pointerRange))
                                            : UINT64_MAX});
    valueBytes.push_back(argument.isAddress() ? sizeof(void *) : elementBytes);
    numLanes += isVector ? argument.lanes : 0;
  }
}

static EntryResources getResources(StringRef entry, const KernelTarget &target,
                                   const Bundle &bundle) {
  for (unsigned index : target.binaries)
    for (const EntryResources &resources : bundle.binaries[index].resources)
      if (resources.entry == entry)
        return resources;
  return {};
}

static uint32_t countWarps(const Variant &variant, StringRef chipName) {
  // A later release may have written the bundle, for a chip that is new in it.
  Expected<const Chip &> chip = lookupChip(chipName);
  if (errorToBool(chip.takeError()) || !variant.block)
    return 0;
  auto [x, y, z] = *variant.block;
  return divideCeil(x * y * z, chip->subgroupSize);
}

void KernelView::addTarget(const KernelTarget &target, const Bundle &bundle) {
  for (const Variant &variant : target.variants) {
    EntryResources resources = getResources(variant.entry, target, bundle);
    uint32_t dynamicBytes = variant.sharedBytes.getConstant().value_or(0);
    variants.push_back(
        {.target = target.chip.c_str(),
         .entry = variant.entry.c_str(),
         .warps = countWarps(variant, target.chip),
         .registers = resources.registers,
         .spill_bytes = resources.spillBytes,
         .shared_bytes = resources.staticSharedBytes + dynamicBytes});
  }
  for (unsigned index : target.binaries) {
    const Binary &binary = bundle.binaries[index];
    binaries.push_back({binary.chip.c_str(),
                        stringifyBinaryKind(binary.kind).data(),
                        binary.bytes.data(), binary.bytes.size()});
  }
}

static kiln_bundle makeBundle(Bundle bundle) {
  auto contents = std::make_shared<Contents>(std::move(bundle));
  for (const Kernel &kernel : contents->bundle.kernels) {
    KernelView &view = contents->kernels.emplace_back(kernel);
    for (const KernelTarget &target : kernel.targets)
      if (target.tuning.empty())
        view.addTarget(target, contents->bundle);
  }
  return {std::move(contents)};
}

kiln_error *kiln_bundle_from_memory(const void *data, size_t size,
                                    kiln_bundle **bundle) {
  return deliver(parseBundle({static_cast<const char *>(data), size}), bundle,
                 makeBundle);
}

kiln_error *kiln_bundle_from_file(const char *path, kiln_bundle **bundle) {
  return deliver(readBundle(path), bundle, makeBundle);
}

void kiln_bundle_destroy(kiln_bundle *bundle) { delete bundle; }

size_t kiln_bundle_kernel_count(const kiln_bundle *bundle) {
  return bundle->contents->kernels.size();
}

kiln_error *kiln_bundle_find_kernel(const kiln_bundle *bundle, const char *name,
                                    size_t *kernel) {
  const Bundle &all = bundle->contents->bundle;
  Expected<const Kernel &> found =
      StringRef(name).empty() && all.kernels.size() > 1
          ? makeError("there are several kernels, so a name is needed")
          : all.lookupKernel(name);
  *kernel = found ? &*found - all.kernels.data() : all.kernels.size();
  return toCError(found.takeError());
}

const kiln_kernel *kiln_bundle_kernel(const kiln_bundle *bundle,
                                      size_t kernel) {
  const std::vector<KernelView> &kernels = bundle->contents->kernels;
  return kernel < kernels.size() ? &kernels[kernel].info : nullptr;
}

/// Null past the end of the kernels, or of that kernel's `list`.
template <typename T>
static const T *getItem(const kiln_bundle *bundle, size_t kernel,
                        std::vector<T> KernelView::*list, size_t position) {
  const std::vector<KernelView> &kernels = bundle->contents->kernels;
  if (kernel >= kernels.size() || position >= (kernels[kernel].*list).size())
    return nullptr;
  return &(kernels[kernel].*list)[position];
}

const kiln_argument *kiln_bundle_argument(const kiln_bundle *bundle,
                                          size_t kernel, size_t argument) {
  return getItem(bundle, kernel, &KernelView::arguments, argument);
}

const kiln_variant *kiln_bundle_variant(const kiln_bundle *bundle,
                                        size_t kernel, size_t variant) {
  return getItem(bundle, kernel, &KernelView::variants, variant);
}

const kiln_binary *kiln_bundle_binary(const kiln_bundle *bundle, size_t kernel,
                                      size_t binary) {
  return getItem(bundle, kernel, &KernelView::binaries, binary);
}

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

static kiln_device makeDevice(std::unique_ptr<Device> gpu) {
  std::string description = gpu->getDescription().str(), target;
  if (Expected<const Chip &> chip = gpu->getChip())
    target = chip->name;
  else
    consumeError(chip.takeError());
  return {std::move(gpu), std::move(description), std::move(target)};
}

kiln_error *kiln_device_open(const char *runtime, kiln_device **device) {
  return deliver(Device::open(runtime), device, makeDevice);
}

kiln_error *kiln_device_from_cuda(void *context, kiln_device **device) {
  return deliver(Device::open("cuda", HostContext{.context = context}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_cuda_ordinal(int ordinal, kiln_device **device) {
  return deliver(Device::open("cuda", HostContext{.ordinal = ordinal}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_hip(int ordinal, kiln_device **device) {
  return deliver(Device::open("hip", HostContext{.ordinal = ordinal}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_level_zero(void *context, void *gpu,
                                        kiln_device **device) {
  return deliver(
      Device::open("ze", HostContext{.context = context, .device = gpu}),
      device, makeDevice);
}

void kiln_device_destroy(kiln_device *device) { delete device; }

const char *kiln_device_description(const kiln_device *device) {
  return device->description.c_str();
}

const char *kiln_device_target(const kiln_device *device) {
  return device->target.empty() ? nullptr : device->target.c_str();
}

kiln_error *kiln_device_allocate(kiln_device *device, size_t size,
                                 void **address) {
  Expected<uint64_t> memory = device->gpu->allocate(std::max<size_t>(size, 1));
  *address = memory ? bit_cast<void *>(*memory) : nullptr;
  return toCError(memory.takeError());
}

void kiln_device_free(kiln_device *device, void *address) {
  if (address)
    device->gpu->free(bit_cast<uint64_t>(address));
}

kiln_error *kiln_device_upload(kiln_device *device, void *address,
                               const void *data, size_t size) {
  if (size == 0)
    return nullptr;
  return toCError(device->gpu->upload(
      bit_cast<uint64_t>(address), {static_cast<const uint8_t *>(data), size}));
}

kiln_error *kiln_device_download(kiln_device *device, void *data,
                                 const void *address, size_t size) {
  if (size == 0)
    return nullptr;
  return toCError(device->gpu->download({static_cast<uint8_t *>(data), size},
                                        bit_cast<uint64_t>(address)));
}

kiln_error *kiln_device_synchronize(kiln_device *device) {
  return toCError(device->gpu->synchronize());
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

kiln_error *kiln_module_load(kiln_device *device, const kiln_bundle *bundle,
                             kiln_module **module) {
  return deliver(LoadedKernel::loadAll(*device->gpu, bundle->contents->bundle),
                 module, [&](std::vector<LoadedKernel> kernels) {
                   return kiln_module{bundle->contents, std::move(kernels)};
                 });
}

void kiln_module_destroy(kiln_module *module) { delete module; }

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
static bool readArgument(const void *given, const kiln_argument &argument,
                         unsigned bytes, SmallVectorImpl<uint64_t> &lanes,
                         ArgumentValue &value) {
  if (!given)
    return false;
  if (argument.kind == KILN_ARGUMENT_DESCRIPTOR) {
    const auto &descriptor = *static_cast<const kiln_descriptor *>(given);
    value.bits = bit_cast<uint64_t>(descriptor.address);
    value.shape = {descriptor.shape, argument.length};
    value.strides = {descriptor.strides, argument.length};
    return descriptor.shape && descriptor.strides;
  }
  if (argument.kind == KILN_ARGUMENT_VECTOR) {
    for (size_t lane = 0; lane < argument.length; ++lane)
      lanes.push_back(
          readBits(static_cast<const char *>(given) + lane * bytes, bytes));
    value.lanes = ArrayRef(lanes).take_back(argument.length);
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

static Error launch(const kiln_module &module, size_t index, void *stream,
                    LaunchRequest request, ArrayRef<const void *> arguments,
                    const uint32_t *flags) {
  const KernelView &view = module.contents->kernels[index];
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
    if (!readArgument(arguments[i], view.arguments[i], view.valueBytes[i],
                      lanes, values[i]))
      return makeError(
          "{0}: a null pointer stands where its value's address belongs",
          describe(i));
    if (flags)
      if (Error error = readFlags(flags[i], values[i].options))
        return addPlace(describe(i), std::move(error));
  }
  request.values = values;
  return module.kernels[index].launch(request, stream);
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
  if (!module)
    return new kiln_error{"the module is not loaded"};
  if (kernel >= module->kernels.size())
    return toCError(makeError("there is no kernel {0}: the bundle has {1}",
                              kernel, module->kernels.size()));
  LaunchRequest request{.grid = {grid.x, grid.y, grid.z}};
  if (block)
    request.block = Dim3{block->x, block->y, block->z};
  Error error =
      launch(*module, kernel, stream, request, {arguments, count}, flags);
  if (!error)
    return nullptr;
  const std::string &name = module->contents->bundle.kernels[kernel].name;
  return toCError(addPlace("kernel '" + name + "'", std::move(error)));
}
