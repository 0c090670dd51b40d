//===- CUDADevice.cpp - NVIDIA GPUs, through the driver API ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Unless the host gives its own, work goes to the default stream of the
// device's primary context.
//
//===----------------------------------------------------------------------===//

#include "../Drivers.h"
#include "DriverAPI.h"
#include "kiln/Bundle/Errors.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <map>
#include <mutex>

using namespace kiln;
using namespace kiln::cuda;
using llvm::ArrayRef, llvm::Error, llvm::Expected, llvm::StringRef;

namespace {
class CUDADevice final : public Device {
public:
  ~CUDADevice() override {
    if (isRetained)
      api.cuDevicePrimaryCtxRelease_v2(device);
  }

  Error open(std::optional<HostContext> host);
  Error check(Result result) const;

  /// Calls one of the driver's functions with this device's context current.
  Result call(auto *function, auto... arguments) const {
    Handle previous = nullptr;
    api.cuCtxGetCurrent(&previous);
    if (previous == context)
      return function(arguments...);
    if (Result refused = api.cuCtxSetCurrent(context))
      return refused;
    Result result = function(arguments...);
    api.cuCtxSetCurrent(previous);
    return result;
  }

  unsigned rateBinary(StringRef chip, BinaryKind kind) const override;
  Expected<std::unique_ptr<Module>> load(const Binary &binary) override;

  Expected<uint64_t> allocate(size_t size) override {
    uint64_t address = 0;
    if (Error error = check(call(api.cuMemAlloc_v2, &address, size)))
      return error;
    return address;
  }
  void free(uint64_t address) override { call(api.cuMemFree_v2, address); }
  Error upload(uint64_t address, ArrayRef<uint8_t> bytes) override {
    return check(
        call(api.cuMemcpyHtoD_v2, address, bytes.data(), bytes.size()));
  }
  Error download(llvm::MutableArrayRef<uint8_t> bytes,
                 uint64_t address) override {
    return check(
        call(api.cuMemcpyDtoH_v2, bytes.data(), address, bytes.size()));
  }
  Error copy(uint64_t to, uint64_t from, size_t size) override {
    return check(call(api.cuMemcpyDtoDAsync_v2, to, from, size, nullptr));
  }
  Error clear(uint64_t address, size_t size) override {
    return check(call(api.cuMemsetD8Async, address, 0, size, nullptr));
  }
  Error synchronize() override { return check(call(api.cuCtxSynchronize)); }

  Expected<Event> createEvent() override {
    Event event = nullptr;
    if (Error error = check(call(api.cuEventCreate, &event, 0)))
      return error;
    return event;
  }
  void destroyEvent(Event event) override {
    call(api.cuEventDestroy_v2, event);
  }
  Error record(Event event) override {
    return check(call(api.cuEventRecord, event, nullptr));
  }
  Expected<double> getMilliseconds(Event start, Event end) override {
    float time = 0;
    if (Error error = check(call(api.cuEventElapsedTime, &time, start, end)))
      return error;
    return time;
  }

  DriverAPI api;
  /// 90 for sm_90.
  unsigned capability = 0;

private:
  Error usePrimaryContext(int ordinal);
  Error useContext(Handle given);
  Error identify();

  int device = 0;
  Handle context = nullptr;
  bool isRetained = false;
};

class CUDAModule final : public Module {
public:
  CUDAModule(CUDADevice &device, Handle module)
      : device(device), api(device.api), module(module) {}
  ~CUDAModule() override { device.call(api.cuModuleUnload, module); }

private:
  struct Entry {
    Handle function = nullptr;
    /// The dynamic shared memory that the function may have. It only grows.
    std::atomic<int> allowedBytes = 0;
  };

  Expected<void *> findEntry(const std::string &name) override;
  Error launch(void *entry, const HardwareLaunch &launch,
               void *stream) override;
  Error allowSharedBytes(Entry &entry, int bytes);
  Error encodeTensorMap(llvm::MutableArrayRef<uint8_t> param);

  CUDADevice &device;
  const DriverAPI &api;
  Handle module;
  /// By name, since variants may share an entry point and so its allowance.
  std::map<std::string, Entry> entries;
  std::mutex raisingAllowance;
};
} // namespace

Error CUDADevice::check(Result result) const {
  if (result == Success)
    return Error::success();
  if (result == AssertionFailed)
    return makeError("an assertion failed on the device");
  const char *name = nullptr, *text = nullptr;
  if (api.cuGetErrorName(result, &name) != Success ||
      api.cuGetErrorString(result, &text) != Success)
    return makeError("CUDA error {0}", static_cast<int>(result));
  return makeError("{0} ({1})", text, name);
}

Error CUDADevice::open(std::optional<HostContext> host) {
  Expected<DriverLibrary> library = DriverLibrary::open({"libcuda.so.1"});
  if (!library)
    return library.takeError();
#define KILN_BIND(name, ...) library->bind(api.name, #name);
  KILN_CUDA_FUNCTIONS(KILN_BIND)
#undef KILN_BIND
  if (Error error = library->checkComplete())
    return error;

  Result started = api.cuInit(0);
  if (started == NoDevice)
    return makeError("the driver finds no device");
  if (Error error = check(started))
    return addPlace("the driver does not start", std::move(error));
  std::optional<int> ordinal = host ? host->ordinal : 0;
  if (Error error =
          ordinal ? usePrimaryContext(*ordinal) : useContext(host->context))
    return error;
  // A full buffer drops the oldest lines, and kernels print one per element.
  // Without the larger one they still run. A host sets its own limits.
  if (!host)
    call(api.cuCtxSetLimit, PrintfBufferSize, size_t(32) << 20);
  return identify();
}

Error CUDADevice::useContext(Handle given) {
  context = given;
  if (!context)
    api.cuCtxGetCurrent(&context);
  if (!context)
    return makeError("no context is current in this thread");
  return check(call(api.cuCtxGetDevice, &device));
}

Error CUDADevice::usePrimaryContext(int ordinal) {
  if (Error error = check(api.cuDeviceGet(&device, ordinal)))
    return addPlace("GPU " + llvm::Twine(ordinal), std::move(error));
  if (Error error = check(api.cuDevicePrimaryCtxRetain(&context, device)))
    return addPlace("cannot create a context", std::move(error));
  isRetained = true;
  return Error::success();
}

Error CUDADevice::identify() {
  char name[256] = {};
  int major = 0, minor = 0, multiprocessors = 0;
  for (Result result :
       {api.cuDeviceGetName(name, sizeof(name) - 1, device),
        api.cuDeviceGetAttribute(&major, CapabilityMajor, device),
        api.cuDeviceGetAttribute(&minor, CapabilityMinor, device),
        api.cuDeviceGetAttribute(&multiprocessors, Multiprocessors, device)})
    if (Error error = check(result))
      return error;
  capability = major * 10 + minor;
  computeUnits = multiprocessors;
  description = llvm::formatv("{0} (cuda, sm_{1})", name, capability);
  return Error::success();
}

/// The rules are those of "Binary Compatibility" and "PTX Compatibility" in the
/// CUDA programming guide.
unsigned CUDADevice::rateBinary(StringRef chip, BinaryKind kind) const {
  unsigned needed = 0;
  bool isSpecific = chip.consume_back("a");
  bool isForFamily = !isSpecific && chip.consume_back("f");
  if (!chip.consume_front("sm_") || chip.getAsInteger(10, needed) ||
      needed > capability || (isSpecific && needed != capability))
    return 0;
  // CUDA 12 calls sm_110 sm_101, but it is a family of its own.
  if (isForFamily && (needed / 10 != capability / 10 || capability == 101))
    return 0;
  unsigned closeness = 3 * needed + 2 * isSpecific + isForFamily;
  if (kind == BinaryKind::PTX)
    return closeness;
  // Machine code for Orin, a Tegra chip, does not run on discrete GPUs.
  bool isCompatible =
      needed == 87 ? capability == 87 : needed / 10 == capability / 10;
  unsigned bestPTX = 3 * capability + 2;
  return kind == BinaryKind::Cubin && isCompatible ? bestPTX + closeness : 0;
}

Expected<std::unique_ptr<Module>> CUDADevice::load(const Binary &binary) {
  char log[4096] = {};
  JITOption options[] = {ErrorLog, ErrorLogSize, GenerateLineInfo};
  void *values[] = {log, toPointer(sizeof(log) - 1),
                    toPointer(binary.kind == BinaryKind::PTX)};
  Handle module = nullptr;
  // PTX must end in a zero byte.
  if (Error error =
          check(call(api.cuModuleLoadDataEx, &module, binary.bytes.c_str(),
                     std::size(options), options, values)))
    return appendLog(std::move(error), log);
  return std::make_unique<CUDAModule>(*this, module);
}

Expected<void *> CUDAModule::findEntry(const std::string &name) {
  Entry &entry = entries[name];
  int allowed = 0;
  if (Error error = device.check(device.call(
          api.cuModuleGetFunction, &entry.function, module, name.c_str())))
    return error;
  if (Error error =
          device.check(device.call(api.cuFuncGetAttribute, &allowed,
                                   MaxDynamicSharedBytes, entry.function)))
    return error;
  entry.allowedBytes = allowed;
  return &entry;
}

/// A function has 48 KiB, less its static shared memory, until it asks for
/// more.
Error CUDAModule::allowSharedBytes(Entry &entry, int bytes) {
  if (bytes <= entry.allowedBytes)
    return Error::success();
  std::scoped_lock lock(raisingAllowance);
  bytes = std::max(bytes, entry.allowedBytes.load());
  if (Error error =
          device.check(device.call(api.cuFuncSetAttribute, entry.function,
                                   MaxDynamicSharedBytes, bytes)))
    return addPlace("cannot have " + llvm::Twine(bytes) +
                        " bytes of shared memory",
                    std::move(error));
  entry.allowedBytes = bytes;
  return Error::success();
}

Error CUDAModule::encodeTensorMap(llvm::MutableArrayRef<uint8_t> param) {
  static constexpr uint32_t everyElement[TensorMap::maxRank] = {1, 1, 1, 1, 1};
  TensorMapValue map;
  std::memcpy(&map, param.data(), sizeof(map));
  auto type = map.roundsToTF32 ? TFloat32
              : map.elementBytes == 8
                  ? UInt64
                  : DataType(llvm::Log2_32(map.elementBytes));
  auto swizzle =
      map.swizzle ? Swizzle(llvm::Log2_32(map.swizzle / TensorMap::alignment))
                  : NoSwizzle;
  EncodedTensorMap encoded;
  if (Error error = device.check(
          device.call(api.cuTensorMapEncodeTiled, &encoded, type, map.rank,
                      toPointer(map.address), map.sizes.data(),
                      map.strides.data(), map.box.data(), everyElement,
                      NoInterleave, swizzle, Promote128, FillWithZero)))
    return addPlace("cannot make a tensor map", std::move(error));
  llvm::copy(encoded.bytes, param.begin());
  return Error::success();
}

Error CUDAModule::launch(void *entry, const HardwareLaunch &launch,
                         void *stream) {
  auto &callee = *static_cast<Entry *>(entry);
  if (Error error =
          allowSharedBytes(callee, static_cast<int>(launch.sharedBytes)))
    return error;

  LaunchAttribute attributes[3];
  LaunchConfig config = {};
  llvm::copy(launch.grid, config.grid);
  llvm::copy(launch.block, config.block);
  config.sharedBytes = launch.sharedBytes;
  config.stream = stream;
  config.attributes = attributes;
  if (launch.variant->cooperative)
    attributes[config.numAttributes++] = {Cooperative, {1}};
  if (const std::optional<Dim3> &cluster = launch.variant->cluster) {
    LaunchAttribute &attribute = attributes[config.numAttributes++];
    attribute = {ClusterDimension, {}};
    llvm::copy(*cluster, attribute.value);
  }
  // Older chips cannot overlap launches, and not overlapping is always right.
  if (launch.variant->pdl && device.capability >= 90)
    attributes[config.numAttributes++] = {ProgrammaticSerialization, {1}};

  for (auto [index, param] : llvm::enumerate(launch.variant->params))
    if (param.kind == Param::Kind::TensorMap)
      if (Error error = encodeTensorMap(launch.getParam(index)))
        return error;
  auto params = getParamPointers(launch);
  return device.check(device.call(api.cuLaunchKernelEx, &config,
                                  callee.function, params.data(), nullptr));
}

Expected<std::unique_ptr<Device>>
kiln::openCUDADevice(std::optional<HostContext> host) {
  auto device = std::make_unique<CUDADevice>();
  if (Error error = device->open(host))
    return error;
  return device;
}
