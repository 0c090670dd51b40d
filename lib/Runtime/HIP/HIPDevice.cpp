//===- HIPDevice.cpp - AMD GPUs, through HIP ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Unless the host gives its own, work goes to the default stream.
//
//===----------------------------------------------------------------------===//

#include "../Drivers.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/HSACO.h"

#include <hip/hip_runtime_api.h>

#include <atomic>
#include <map>
#include <mutex>

using namespace kiln;
using llvm::ArrayRef, llvm::Error, llvm::Expected, llvm::StringRef;

#define KILN_HIP_FUNCTIONS(X)                                                  \
  X(hipGetErrorString)                                                         \
  X(hipGetDeviceCount)                                                         \
  X(hipGetDevice)                                                              \
  X(hipSetDevice)                                                              \
  X(hipGetDeviceProperties)                                                    \
  X(hipDeviceSynchronize)                                                      \
  X(hipModuleLoadData)                                                         \
  X(hipModuleUnload)                                                           \
  X(hipModuleGetFunction)                                                      \
  X(hipModuleGetGlobal)                                                        \
  X(hipHostFree)                                                               \
  X(hipModuleLaunchKernel)                                                     \
  X(hipFree)                                                                   \
  X(hipMemcpy)                                                                 \
  X(hipMemsetAsync)                                                            \
  X(hipEventCreateWithFlags)                                                   \
  X(hipEventDestroy)                                                           \
  X(hipEventRecord)                                                            \
  X(hipEventElapsedTime)

namespace {
struct DriverAPI {
  KILN_HIP_FUNCTIONS(KILN_DECLARE_FUNCTION)
  /// Overloaded in the header.
  hipError_t (*hipMalloc)(void **, size_t) = nullptr;
  hipError_t (*hipHostMalloc)(void **, size_t, unsigned) = nullptr;
  /// Since ROCm 5.5, so older headers and drivers lack it.
  hipError_t (*hipModuleLaunchCooperativeKernel)(hipFunction_t, unsigned,
                                                 unsigned, unsigned, unsigned,
                                                 unsigned, unsigned, unsigned,
                                                 hipStream_t,
                                                 void **) = nullptr;
};

class HIPDevice final : public Device {
public:
  ~HIPDevice() override {
    if (report)
      (void)call(api.hipHostFree, report);
  }

  Error open(std::optional<HostContext> host);
  Error check(hipError_t result) const;

  /// Calls one of the driver's functions with this GPU as the current one.
  hipError_t call(auto *function, auto... arguments) const {
    int previous = ordinal;
    (void)api.hipGetDevice(&previous);
    if (previous == ordinal)
      return function(arguments...);
    if (hipError_t refused = api.hipSetDevice(ordinal))
      return refused;
    hipError_t result = function(arguments...);
    (void)api.hipSetDevice(previous);
    return result;
  }

  unsigned rateBinary(StringRef chip, BinaryKind kind) const override {
    if (kind != BinaryKind::HSACO)
      return 0;
    const Chip *generic = findGenericChip(processor);
    return chip == processor ? 2 : generic && chip == generic->name;
  }
  Expected<std::unique_ptr<Module>> load(const Binary &binary) override;

  Expected<uint64_t> allocate(size_t size) override {
    void *address = nullptr;
    if (Error error = check(call(api.hipMalloc, &address, size)))
      return error;
    return reinterpret_cast<uint64_t>(address);
  }
  void free(uint64_t address) override {
    (void)call(api.hipFree, toPointer(address));
  }
  Error upload(uint64_t address, ArrayRef<uint8_t> bytes) override {
    return check(call(api.hipMemcpy, toPointer(address), bytes.data(),
                      bytes.size(), hipMemcpyHostToDevice));
  }
  Error download(llvm::MutableArrayRef<uint8_t> bytes,
                 uint64_t address) override {
    return check(call(api.hipMemcpy, bytes.data(), toPointer(address),
                      bytes.size(), hipMemcpyDeviceToHost));
  }
  Error copy(uint64_t to, uint64_t from, size_t size) override {
    return check(call(api.hipMemcpy, toPointer(to), toPointer(from), size,
                      hipMemcpyDeviceToDevice));
  }
  Error clear(uint64_t address, size_t size) override {
    return check(
        call(api.hipMemsetAsync, toPointer(address), 0, size, nullptr));
  }
  Error synchronize() override { return check(call(api.hipDeviceSynchronize)); }

  Expected<Event> createEvent() override {
    hipEvent_t event = nullptr;
    if (Error error =
            check(call(api.hipEventCreateWithFlags, &event, hipEventDefault)))
      return error;
    return event;
  }
  void destroyEvent(Event event) override {
    (void)call(api.hipEventDestroy, static_cast<hipEvent_t>(event));
  }
  Error record(Event event) override {
    return check(
        call(api.hipEventRecord, static_cast<hipEvent_t>(event), nullptr));
  }
  Expected<double> getMilliseconds(Event start, Event end) override {
    float time = 0;
    if (Error error = check(call(api.hipEventElapsedTime, &time,
                                 static_cast<hipEvent_t>(start),
                                 static_cast<hipEvent_t>(end))))
      return error;
    return time;
  }

  DriverAPI api;

private:
  Error connectAssertions(hipModule_t module);

  /// The word of host memory in which a failed assertion leaves the address of
  /// its message, and copies of the modules' messages by their addresses.
  uint64_t *report = nullptr;
  std::map<uint64_t, std::string, std::greater<>> messages;
  mutable std::mutex reporting;

  /// Such as "gfx942".
  std::string processor;
  int ordinal = 0;
};

class HIPModule final : public Module {
public:
  HIPModule(HIPDevice &device, hipModule_t module)
      : device(device), api(device.api), module(module) {}
  ~HIPModule() override { (void)device.call(api.hipModuleUnload, module); }

private:
  Expected<void *> findEntry(const std::string &name) override {
    hipFunction_t function = nullptr;
    if (Error error = device.check(device.call(
            api.hipModuleGetFunction, &function, module, name.c_str())))
      return error;
    return function;
  }
  Error launch(void *entry, const HardwareLaunch &launch,
               void *stream) override;

  HIPDevice &device;
  const DriverAPI &api;
  hipModule_t module;
};
} // namespace

Error HIPDevice::check(hipError_t result) const {
  if (result == hipSuccess)
    return Error::success();
  std::scoped_lock lock(reporting);
  uint64_t address = report ? std::atomic_ref(*report).load() : 0;
  if (auto table = messages.lower_bound(address); table != messages.end())
    return llvm::createStringError(StringRef(table->second)
                                       .substr(address - table->first)
                                       .split('\0')
                                       .first);
  if (result == hipErrorAssert)
    return makeError("an assertion failed on the device");
  return makeError("{0} (HIP error {1})", api.hipGetErrorString(result),
                   static_cast<int>(result));
}

Error HIPDevice::open(std::optional<HostContext> host) {
  Expected<DriverLibrary> library =
      DriverLibrary::open({"libamdhip64.so.7", "libamdhip64.so.6",
                           "libamdhip64.so.5", "libamdhip64.so"});
  if (!library)
    return library.takeError();
  KILN_HIP_FUNCTIONS(KILN_BIND_FUNCTION)
  KILN_BIND_FUNCTION(hipMalloc)
  KILN_BIND_FUNCTION(hipHostMalloc)
  library->bindOptional(api.hipModuleLaunchCooperativeKernel,
                        "hipModuleLaunchCooperativeKernel");
  if (Error error = library->checkComplete())
    return error;

  int count = 0;
  hipError_t started = api.hipGetDeviceCount(&count);
  if (started == hipErrorNoDevice || (started == hipSuccess && count == 0))
    return makeError("the driver finds no device");
  if (Error error = check(started))
    return addPlace("the driver does not start", std::move(error));
  ordinal = host ? host->ordinal.value_or(0) : 0;
  if (ordinal < 0 || ordinal >= count)
    return makeError("there is no GPU {0}: the driver finds {1}", ordinal,
                     count);

  // A driver newer than the header may fill more fields.
  hipDeviceProp_t properties[2] = {};
  if (Error error = check(api.hipGetDeviceProperties(properties, ordinal)))
    return error;
  // Features follow the name, as in "gfx942:sramecc+:xnack-".
  processor = StringRef(properties->gcnArchName).split(':').first;
  computeUnits = properties->multiProcessorCount;
  description = llvm::formatv("{0} (hip, {1})", properties->name, processor);
  return Error::success();
}

Error HIPDevice::connectAssertions(hipModule_t module) {
  void *table = nullptr, *variable = nullptr;
  size_t bytes = 0;
  if (Error error = check(call(api.hipModuleGetGlobal, &variable, &bytes,
                               module, hsacoReportName.data())))
    return error;
  if (Error error = check(call(api.hipModuleGetGlobal, &table, &bytes, module,
                               hsacoMessagesName.data())))
    return error;
  std::string text(bytes, '\0');
  if (Error error = check(call(api.hipMemcpy, text.data(), table, bytes,
                               hipMemcpyDeviceToHost)))
    return error;

  hipError_t result = hipSuccess;
  {
    std::scoped_lock lock(reporting);
    // Tables that started within this one belonged to modules that are gone.
    auto start = reinterpret_cast<uint64_t>(table);
    messages.erase(messages.upper_bound(start + bytes),
                   messages.upper_bound(start));
    messages[start] = std::move(text);
    if (!report) {
      result = call(api.hipHostMalloc, reinterpret_cast<void **>(&report),
                    sizeof(*report), hipHostMallocCoherent);
      if (result == hipSuccess)
        *report = 0;
    }
  }
  if (result == hipSuccess)
    result = call(api.hipMemcpy, variable, static_cast<const void *>(&report),
                  sizeof(void *), hipMemcpyHostToDevice);
  return check(result);
}

/// Whether the string table of an hsaco has a symbol of this name. To ask the
/// driver for one that is absent would leave an error for the host to find.
static bool hasSymbol(StringRef hsaco, StringRef name) {
  return hsaco.contains('\0' + name.str() + '\0');
}

Expected<std::unique_ptr<Module>> HIPDevice::load(const Binary &binary) {
  hipModule_t handle = nullptr;
  if (Error error =
          check(call(api.hipModuleLoadData, &handle, binary.bytes.data())))
    return error;
  auto module = std::make_unique<HIPModule>(*this, handle);
  if (hasSymbol(binary.bytes, hsacoReportName))
    if (Error error = connectAssertions(handle))
      return error;
  return module;
}

Error HIPModule::launch(void *entry, const HardwareLaunch &launch,
                        void *stream) {
  auto *function = static_cast<hipFunction_t>(entry);
  const Dim3 &grid = launch.grid, &block = launch.block;
  auto params = getParamPointers(launch);
  if (!launch.variant->cooperative)
    return device.check(
        device.call(api.hipModuleLaunchKernel, function, grid[0], grid[1],
                    grid[2], block[0], block[1], block[2], launch.sharedBytes,
                    static_cast<hipStream_t>(stream), params.data(), nullptr));
  if (!api.hipModuleLaunchCooperativeKernel)
    return makeError("a cooperative launch needs ROCm 5.5 or later");
  return device.check(device.call(
      api.hipModuleLaunchCooperativeKernel, function, grid[0], grid[1], grid[2],
      block[0], block[1], block[2], launch.sharedBytes,
      static_cast<hipStream_t>(stream), params.data()));
}

Expected<std::unique_ptr<Device>>
kiln::openHIPDevice(std::optional<HostContext> host) {
  auto device = std::make_unique<HIPDevice>();
  if (Error error = device->open(host))
    return error;
  return device;
}
