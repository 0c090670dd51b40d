//===- LevelZeroDevice.cpp - Intel GPUs, through Level Zero ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Commands gather in one list, with a barrier after each since Level Zero does
// not order them, and `synchronize` submits it. A launch on one of the
// host's lists is only appended to it.
//
//===----------------------------------------------------------------------===//

#include "../Drivers.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/SPIRV.h"
#include "llvm/Support/MathExtras.h"

#include <level_zero/ze_api.h>

#include <mutex>

using namespace kiln;
using llvm::ArrayRef, llvm::Error, llvm::Expected, llvm::StringRef;

#define KILN_LEVEL_ZERO_FUNCTIONS(X)                                           \
  X(zeInit)                                                                    \
  X(zeDriverGet)                                                               \
  X(zeDeviceGet)                                                               \
  X(zeDeviceGetProperties)                                                     \
  X(zeDeviceGetCommandQueueGroupProperties)                                    \
  X(zeContextCreate)                                                           \
  X(zeContextDestroy)                                                          \
  X(zeCommandQueueCreate)                                                      \
  X(zeCommandQueueDestroy)                                                     \
  X(zeCommandQueueExecuteCommandLists)                                         \
  X(zeCommandQueueSynchronize)                                                 \
  X(zeCommandListCreate)                                                       \
  X(zeCommandListDestroy)                                                      \
  X(zeCommandListClose)                                                        \
  X(zeCommandListReset)                                                        \
  X(zeCommandListAppendBarrier)                                                \
  X(zeCommandListAppendMemoryCopy)                                             \
  X(zeCommandListAppendMemoryFill)                                             \
  X(zeCommandListAppendWriteGlobalTimestamp)                                   \
  X(zeCommandListAppendLaunchKernel)                                           \
  X(zeCommandListAppendLaunchCooperativeKernel)                                \
  X(zeMemAllocDevice)                                                          \
  X(zeMemAllocHost)                                                            \
  X(zeMemFree)                                                                 \
  X(zeModuleCreate)                                                            \
  X(zeModuleDestroy)                                                           \
  X(zeModuleBuildLogGetString)                                                 \
  X(zeModuleBuildLogDestroy)                                                   \
  X(zeKernelCreate)                                                            \
  X(zeKernelDestroy)                                                           \
  X(zeKernelGetProperties)                                                     \
  X(zeKernelSetIndirectAccess)                                                 \
  X(zeKernelSetGroupSize)                                                      \
  X(zeKernelSetArgumentValue)

static Error check(ze_result_t result) {
  const char *text = nullptr;
  switch (result) {
  case ZE_RESULT_SUCCESS:
    return Error::success();
  case ZE_RESULT_ERROR_DEVICE_LOST:
    text = "the device was lost, as after a fault in a kernel";
    break;
  case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
  case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
  case ZE_RESULT_ERROR_UNSUPPORTED_SIZE:
    text = "out of memory";
    break;
  case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
    text = "the driver rejects the binary";
    break;
  case ZE_RESULT_ERROR_MODULE_LINK_FAILURE:
  case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
    text = "the binary has an undefined symbol";
    break;
  case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
    text = "the binary has no such entry point";
    break;
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
    text = "invalid block size";
    break;
  default:
    text = "the driver reports a failure";
  }
  return makeError("{0} (Level Zero error {1:x})", text,
                   static_cast<uint32_t>(result));
}

/// A descriptor or property struct that is empty but for its tag.
template <typename T>
static T tagged(ze_structure_type_t type) {
  T result = {};
  result.stype = type;
  return result;
}

/// The chip with this PCI id, or nothing. The ids are those of
/// `devices_base.inl` in Intel's compute-runtime. Arrow Lake has Meteor Lake's
/// instructions, Wildcat Lake and Nova Lake S have Panther Lake's, and Nova
/// Lake P has Crescent Island's.
static StringRef getChipName(const ze_device_properties_t &properties) {
  struct Range {
    llvm::StringLiteral chip;
    uint32_t first, last = first;
  };
  static constexpr Range ranges[] = {
      {"dg2", 0x4F80, 0x4F88},  {"dg2", 0x5690, 0x56C2},
      {"pvc", 0x0B69, 0x0B6E},  {"pvc", 0x0BD0, 0x0BE5},
      {"mtl", 0x7D40, 0x7D67},  {"mtl", 0x7DD1, 0x7DD5},
      {"bmg", 0xE202, 0xE223},  {"lnl", 0x6420},
      {"lnl", 0x64A0, 0x64B0},  {"ptl", 0xB080, 0xB0B0},
      {"ptl", 0xFD80, 0xFD81},  {"ptl", 0xD740, 0xD745},
      {"xe3p", 0x674C, 0x6750}, {"xe3p", 0xD74A, 0xD75F}};
  constexpr uint32_t intel = 0x8086;
  for (const Range &range : ranges)
    if (properties.vendorId == intel && properties.deviceId >= range.first &&
        properties.deviceId <= range.last)
      return range.chip;
  return "";
}

namespace {
struct DriverAPI {
  KILN_LEVEL_ZERO_FUNCTIONS(KILN_DECLARE_FUNCTION)
};

class LevelZeroDevice final : public Device {
public:
  ~LevelZeroDevice() override;

  Error open(std::optional<HostContext> host);
  /// Takes the result of appending a command, and orders later ones after it.
  Error endCommand(ze_result_t appended);

  /// SPIR-V is not portable either: Intel's compiler silently drops matrix
  /// instructions that are meant for another chip.
  unsigned rateBinary(StringRef chip, BinaryKind kind) const override {
    if (chip != getChipName(properties))
      return 0;
    return kind == BinaryKind::Zebin ? 2 : kind == BinaryKind::SPIRV;
  }
  Expected<std::unique_ptr<Module>> load(const Binary &binary) override;

  Expected<uint64_t> allocate(size_t size) override;
  void free(uint64_t address) override {
    api.zeMemFree(context, toPointer(address));
  }
  Error upload(uint64_t address, ArrayRef<uint8_t> bytes) override {
    return transfer(toPointer(address), bytes.data(), bytes.size());
  }
  Error download(llvm::MutableArrayRef<uint8_t> bytes,
                 uint64_t address) override {
    return transfer(bytes.data(), toPointer(address), bytes.size());
  }
  Error copy(uint64_t to, uint64_t from, size_t size) override {
    return transfer(toPointer(to), toPointer(from), size);
  }
  Error clear(uint64_t address, size_t size) override {
    static constexpr uint8_t zero = 0;
    return endCommand(api.zeCommandListAppendMemoryFill(
        list, toPointer(address), &zero, 1, size, nullptr, 0, nullptr));
  }
  Error synchronize() override;

  // An event is a word of host memory, to which the device writes its clock.
  Expected<Event> createEvent() override { return allocateHostWord(); }
  void destroyEvent(Event event) override { api.zeMemFree(context, event); }
  Error record(Event event) override {
    return endCommand(api.zeCommandListAppendWriteGlobalTimestamp(
        list, static_cast<uint64_t *>(event), nullptr, 0, nullptr));
  }
  Expected<double> getMilliseconds(Event start, Event end) override {
    uint64_t ticks =
        *static_cast<uint64_t *>(end) - *static_cast<uint64_t *>(start);
    ticks &= llvm::maskTrailingOnes<uint64_t>(properties.timestampValidBits);
    return static_cast<double>(ticks * properties.timerResolution) / 1e6;
  }

  DriverAPI api;
  ze_command_list_handle_t list = nullptr;
  /// The word of host memory that a kernel sets when an assertion fails.
  uint32_t *failureFlag = nullptr;
  /// A kernel holds its arguments until it is appended, and the list takes one
  /// thread at a time.
  std::mutex appending;

private:
  void chooseDevice();
  void useDevice(ze_device_handle_t gpu);
  Error createContext();
  Error createQueue();
  Error transfer(void *to, const void *from, size_t size);
  /// Eight zero bytes that the device can write.
  Expected<void *> allocateHostWord();

  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_device_properties_t properties = {};
  ze_context_handle_t context = nullptr;
  ze_command_queue_handle_t queue = nullptr;
  bool ownsContext = false;
  bool hasCommands = false;
};

class LevelZeroModule final : public Module {
public:
  LevelZeroModule(LevelZeroDevice &device, ze_module_handle_t module)
      : device(device), api(device.api), module(module) {}
  ~LevelZeroModule() override {
    for (ze_kernel_handle_t kernel : kernels)
      api.zeKernelDestroy(kernel);
    api.zeModuleDestroy(module);
  }

private:
  Expected<void *> findEntry(const std::string &name) override;
  Error launch(void *entry, const HardwareLaunch &launch,
               void *stream) override;
  Error setArguments(ze_kernel_handle_t kernel, const HardwareLaunch &launch);

  LevelZeroDevice &device;
  const DriverAPI &api;
  ze_module_handle_t module;
  std::vector<ze_kernel_handle_t> kernels;
};
} // namespace

/// Calls `get(&count, items)` for the count, and again for the items.
template <typename T>
static std::vector<T> listAll(auto get, T blank = {}) {
  uint32_t count = 0;
  if (get(&count, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::vector<T> items(count, blank);
  if (get(&count, items.data()) != ZE_RESULT_SUCCESS)
    return {};
  return items;
}

LevelZeroDevice::~LevelZeroDevice() {
  if (failureFlag)
    api.zeMemFree(context, failureFlag);
  if (list)
    api.zeCommandListDestroy(list);
  if (queue)
    api.zeCommandQueueDestroy(queue);
  if (ownsContext)
    api.zeContextDestroy(context);
}

void LevelZeroDevice::useDevice(ze_device_handle_t gpu) {
  device = gpu;
  // With this tag, the timer's resolution is in nanoseconds.
  properties =
      tagged<ze_device_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  api.zeDeviceGetProperties(device, &properties);
}

/// Takes the first of the best GPUs: those that Kiln has a target for, and of
/// those the discrete ones.
void LevelZeroDevice::chooseDevice() {
  std::optional<std::pair<bool, bool>> best;
  ze_device_handle_t chosen = nullptr;
  for (ze_driver_handle_t candidate :
       listAll<ze_driver_handle_t>(api.zeDriverGet)) {
    for (ze_device_handle_t gpu : listAll<ze_device_handle_t>(
             std::bind_front(api.zeDeviceGet, candidate))) {
      useDevice(gpu);
      std::pair merit(!getChipName(properties).empty(),
                      !(properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED));
      if (merit > best)
        std::tie(best, driver, chosen) = std::tuple(merit, candidate, gpu);
    }
  }
  if (chosen)
    useDevice(chosen);
}

Error LevelZeroDevice::createContext() {
  if (api.zeInit(ZE_INIT_FLAG_GPU_ONLY) == ZE_RESULT_SUCCESS)
    chooseDevice();
  if (!device)
    return makeError("the driver finds no device");
  auto desc = tagged<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  if (Error error = check(api.zeContextCreate(driver, &desc, &context)))
    return addPlace("cannot create a context", std::move(error));
  ownsContext = true;
  return Error::success();
}

Error LevelZeroDevice::createQueue() {
  auto groups = listAll(
      std::bind_front(api.zeDeviceGetCommandQueueGroupProperties, device),
      tagged<ze_command_queue_group_properties_t>(
          ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES));
  auto compute = llvm::find_if(groups, [](const auto &group) {
    return group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
  });
  auto queueDesc =
      tagged<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  auto listDesc =
      tagged<ze_command_list_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
  queueDesc.ordinal = listDesc.commandQueueGroupOrdinal =
      compute - groups.begin();
  if (Error error =
          check(api.zeCommandQueueCreate(context, device, &queueDesc, &queue)))
    return error;
  return check(api.zeCommandListCreate(context, device, &listDesc, &list));
}

Error LevelZeroDevice::open(std::optional<HostContext> host) {
  Expected<DriverLibrary> library = DriverLibrary::open({"libze_loader.so.1"});
  if (!library)
    return library.takeError();
  KILN_LEVEL_ZERO_FUNCTIONS(KILN_BIND_FUNCTION)
  if (Error error = library->checkComplete())
    return error;

  if (!host) {
    if (Error error = createContext())
      return error;
  } else if (host->context && host->device) {
    context = static_cast<ze_context_handle_t>(host->context);
    useDevice(static_cast<ze_device_handle_t>(host->device));
  } else {
    return makeError("both a context and a device are needed");
  }
  computeUnits = properties.numSlices * properties.numSubslicesPerSlice;
  StringRef chip = getChipName(properties);
  description = llvm::formatv("{0} (ze, {1})", properties.name,
                              chip.empty() ? "unknown chip" : chip);
  if (Error error = createQueue())
    return addPlace("cannot create a queue", std::move(error));
  Expected<void *> word = allocateHostWord();
  if (!word)
    return word.takeError();
  failureFlag = static_cast<uint32_t *>(*word);
  return Error::success();
}

Error LevelZeroDevice::endCommand(ze_result_t appended) {
  if (Error error = check(appended))
    return error;
  hasCommands = true;
  return check(api.zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
}

Error LevelZeroDevice::synchronize() {
  ze_result_t result = ZE_RESULT_SUCCESS, reset = ZE_RESULT_SUCCESS;
  if (std::exchange(hasCommands, false)) {
    result = api.zeCommandListClose(list);
    if (result == ZE_RESULT_SUCCESS)
      result = api.zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr);
    if (result == ZE_RESULT_SUCCESS)
      result = api.zeCommandQueueSynchronize(queue, UINT64_MAX);
    reset = api.zeCommandListReset(list);
  }
  if (std::exchange(*failureFlag, 0))
    return makeError("an assertion failed");
  return check(result == ZE_RESULT_SUCCESS ? reset : result);
}

Error LevelZeroDevice::transfer(void *to, const void *from, size_t size) {
  if (Error error = endCommand(api.zeCommandListAppendMemoryCopy(
          list, to, from, size, nullptr, 0, nullptr)))
    return error;
  return synchronize();
}

Expected<uint64_t> LevelZeroDevice::allocate(size_t size) {
  auto relaxed = tagged<ze_relaxed_allocation_limits_exp_desc_t>(
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  relaxed.flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
  auto desc = tagged<ze_device_mem_alloc_desc_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  if (size > properties.maxMemAllocSize)
    desc.pNext = &relaxed;
  void *address = nullptr;
  if (Error error = check(
          api.zeMemAllocDevice(context, &desc, size, 256, device, &address)))
    return error;
  return reinterpret_cast<uint64_t>(address);
}

Expected<void *> LevelZeroDevice::allocateHostWord() {
  auto desc =
      tagged<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  void *word = nullptr;
  if (Error error = check(api.zeMemAllocHost(context, &desc, sizeof(uint64_t),
                                             alignof(uint64_t), &word)))
    return error;
  *static_cast<uint64_t *>(word) = 0;
  return word;
}

Expected<std::unique_ptr<Module>> LevelZeroDevice::load(const Binary &binary) {
  auto desc = tagged<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  desc.format = binary.kind == BinaryKind::Zebin ? ZE_MODULE_FORMAT_NATIVE
                                                 : ZE_MODULE_FORMAT_IL_SPIRV;
  desc.inputSize = binary.bytes.size();
  desc.pInputModule = reinterpret_cast<const uint8_t *>(binary.bytes.data());
  std::string options = getIntelBuildOptions();
  desc.pBuildFlags = options.c_str();
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t logHandle = nullptr;
  ze_result_t result =
      api.zeModuleCreate(context, device, &desc, &module, &logHandle);

  std::string log;
  if (logHandle) {
    size_t size = 0;
    api.zeModuleBuildLogGetString(logHandle, &size, nullptr);
    log.resize(size);
    api.zeModuleBuildLogGetString(logHandle, &size, log.data());
    api.zeModuleBuildLogDestroy(logHandle);
  }
  if (Error error = check(result))
    return appendLog(std::move(error), log.c_str());
  return std::make_unique<LevelZeroModule>(*this, module);
}

Expected<void *> LevelZeroModule::findEntry(const std::string &name) {
  auto desc = tagged<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
  desc.pKernelName = name.c_str();
  ze_kernel_handle_t kernel = nullptr;
  if (Error error = check(api.zeKernelCreate(module, &desc, &kernel)))
    return error;
  kernels.push_back(kernel);
  // Kernels may load pointers from memory.
  if (Error error = check(api.zeKernelSetIndirectAccess(
          kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE)))
    return error;
  return kernel;
}

/// An entry point with assertions has a last parameter, which the plan does not
/// list, for the flag that it sets. The binary declares its own shared memory.
Error LevelZeroModule::setArguments(ze_kernel_handle_t kernel,
                                    const HardwareLaunch &launch) {
  auto properties =
      tagged<ze_kernel_properties_t>(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  if (Error error = check(api.zeKernelGetProperties(kernel, &properties)))
    return error;
  size_t count = launch.slots.size();
  bool takesFlag = properties.numKernelArgs == count + 1;
  if (properties.numKernelArgs != count + takesFlag)
    return makeError(
        "the entry point takes {0} parameters, but the plan has {1}",
        properties.numKernelArgs, count);

  for (size_t i = 0; i < count; ++i) {
    ArrayRef<uint8_t> bytes = launch.getParam(i);
    // The driver takes a null pointer only in this form, which also means zero.
    bool isNull = bytes.size() == sizeof(void *) &&
                  llvm::all_of(bytes, std::logical_not());
    if (Error error = check(api.zeKernelSetArgumentValue(
            kernel, i, bytes.size(), isNull ? nullptr : bytes.data())))
      return addPlace("parameter " + llvm::Twine(i), std::move(error));
  }
  if (takesFlag)
    return check(api.zeKernelSetArgumentValue(
        kernel, count, sizeof(void *),
        static_cast<const void *>(&device.failureFlag)));
  return Error::success();
}

Error LevelZeroModule::launch(void *entry, const HardwareLaunch &launch,
                              void *stream) {
  auto *kernel = static_cast<ze_kernel_handle_t>(entry);
  std::scoped_lock lock(device.appending);
  if (Error error = setArguments(kernel, launch))
    return error;
  if (Error error = check(api.zeKernelSetGroupSize(
          kernel, launch.block[0], launch.block[1], launch.block[2])))
    return error;
  ze_group_count_t grid = {launch.grid[0], launch.grid[1], launch.grid[2]};
  auto append = launch.variant->cooperative
                    ? api.zeCommandListAppendLaunchCooperativeKernel
                    : api.zeCommandListAppendLaunchKernel;
  if (stream)
    return check(append(static_cast<ze_command_list_handle_t>(stream), kernel,
                        &grid, nullptr, 0, nullptr));
  return device.endCommand(
      append(device.list, kernel, &grid, nullptr, 0, nullptr));
}

Expected<std::unique_ptr<Device>>
kiln::openLevelZeroDevice(std::optional<HostContext> host) {
  auto device = std::make_unique<LevelZeroDevice>();
  if (Error error = device->open(host))
    return error;
  return device;
}
