//===- CUDADevice.cpp - NVIDIA GPUs, through the driver API ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All work goes to the default stream of the device's primary context.
//
//===----------------------------------------------------------------------===//

#include "../Drivers.h"
#include "DriverAPI.h"
#include "kiln/Bundle/Errors.h"

using namespace kiln;
using namespace kiln::cuda;
using llvm::ArrayRef, llvm::Error, llvm::Expected, llvm::StringRef;

namespace {
class CUDADevice final : public Device {
public:
  ~CUDADevice() override {
    if (context)
      api.cuDevicePrimaryCtxRelease_v2(device);
  }

  Error open();
  Error check(Result result) const;

  unsigned rateBinary(StringRef chip, BinaryKind kind) const override;
  Expected<std::unique_ptr<Module>> load(const Binary &binary) override;

  Expected<uint64_t> allocate(size_t size) override {
    uint64_t address = 0;
    if (Error error = check(api.cuMemAlloc_v2(&address, size)))
      return error;
    return address;
  }
  void free(uint64_t address) override { api.cuMemFree_v2(address); }
  Error upload(uint64_t address, ArrayRef<uint8_t> bytes) override {
    return check(api.cuMemcpyHtoD_v2(address, bytes.data(), bytes.size()));
  }
  Error download(llvm::MutableArrayRef<uint8_t> bytes,
                 uint64_t address) override {
    return check(api.cuMemcpyDtoH_v2(bytes.data(), address, bytes.size()));
  }
  Error copy(uint64_t to, uint64_t from, size_t size) override {
    return check(api.cuMemcpyDtoDAsync_v2(to, from, size, nullptr));
  }
  Error clear(uint64_t address, size_t size) override {
    return check(api.cuMemsetD8Async(address, 0, size, nullptr));
  }
  Error synchronize() override { return check(api.cuCtxSynchronize()); }

  Expected<Event> createEvent() override {
    Event event = nullptr;
    if (Error error = check(api.cuEventCreate(&event, 0)))
      return error;
    return event;
  }
  void destroyEvent(Event event) override { api.cuEventDestroy_v2(event); }
  Error record(Event event) override {
    return check(api.cuEventRecord(event, nullptr));
  }
  Expected<double> getMilliseconds(Event start, Event end) override {
    float time = 0;
    if (Error error = check(api.cuEventElapsedTime(&time, start, end)))
      return error;
    return time;
  }

  DriverAPI api;
  /// 90 for sm_90.
  unsigned capability = 0;

private:
  Error identify();

  int device = 0;
  Handle context = nullptr;
};

class CUDAModule final : public Module {
public:
  CUDAModule(CUDADevice &device, Handle module)
      : device(device), api(device.api), module(module) {}
  ~CUDAModule() override { api.cuModuleUnload(module); }

private:
  Expected<void *> findEntry(const std::string &name) override {
    Handle function = nullptr;
    if (Error error = device.check(
            api.cuModuleGetFunction(&function, module, name.c_str())))
      return error;
    return function;
  }
  Error launchEntry(Handle function, const HardwareLaunch &launch) override;
  Error allowSharedBytes(Handle function, int bytes);
  Error encodeTensorMap(llvm::MutableArrayRef<uint8_t> param);

  CUDADevice &device;
  const DriverAPI &api;
  Handle module;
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

Error CUDADevice::open() {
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
  if (Error error = identify())
    return error;
  if (Error error = check(api.cuDevicePrimaryCtxRetain(&context, device)))
    return addPlace("cannot create a context", std::move(error));
  if (Error error = check(api.cuCtxSetCurrent(context)))
    return error;
  // A full buffer drops the oldest lines, and kernels print one per element.
  // Without the larger one they still run.
  api.cuCtxSetLimit(PrintfBufferSize, size_t(32) << 20);
  return Error::success();
}

Error CUDADevice::identify() {
  char name[256] = {};
  int major = 0, minor = 0, multiprocessors = 0;
  if (Error error = check(api.cuDeviceGet(&device, 0)))
    return error;
  for (Result result :
       {api.cuDeviceGetName(name, sizeof(name) - 1, device),
        api.cuDeviceGetAttribute(&major, CapabilityMajor, device),
        api.cuDeviceGetAttribute(&minor, CapabilityMinor, device),
        api.cuDeviceGetAttribute(&multiprocessors, Multiprocessors, device)})
    if (Error error = check(result))
      return error;
  capability = major * 10 + minor;
  units = multiprocessors;
  description = llvm::formatv("{0} (cuda, sm_{1})", name, capability);
  return Error::success();
}

/// The rules are those of "Binary Compatibility" and "PTX Compatibility" in the
/// CUDA programming guide.
unsigned CUDADevice::rateBinary(StringRef chip, BinaryKind kind) const {
  unsigned needed = 0;
  bool isSpecific = chip.consume_back("a");
  if (!chip.consume_front("sm_") || chip.getAsInteger(10, needed) ||
      needed > capability || (isSpecific && needed != capability))
    return 0;
  unsigned closeness = 2 * needed + isSpecific;
  if (kind == BinaryKind::PTX)
    return closeness;
  // Machine code for Orin, a Tegra chip, does not run on discrete GPUs.
  bool isCompatible =
      needed == 87 ? capability == 87 : needed / 10 == capability / 10;
  unsigned bestPTX = 2 * capability + 1;
  return kind == BinaryKind::Cubin && isCompatible ? bestPTX + closeness : 0;
}

Expected<std::unique_ptr<Module>> CUDADevice::load(const Binary &binary) {
  char log[4096] = {};
  JITOption options[] = {ErrorLog, ErrorLogSize};
  void *values[] = {log, toPointer(sizeof(log) - 1)};
  Handle module = nullptr;
  // PTX must end in a zero byte.
  if (Error error = check(api.cuModuleLoadDataEx(
          &module, binary.bytes.c_str(), std::size(options), options, values)))
    return appendLog(std::move(error), log);
  return std::make_unique<CUDAModule>(*this, module);
}

/// A function has 48 KiB, less its static shared memory, until it asks for
/// more.
Error CUDAModule::allowSharedBytes(Handle function, int bytes) {
  int allowed = 0;
  if (Error error = device.check(
          api.cuFuncGetAttribute(&allowed, MaxDynamicSharedBytes, function)))
    return error;
  if (bytes <= allowed)
    return Error::success();
  return addPlace(
      "cannot have " + llvm::Twine(bytes) + " bytes of shared memory",
      device.check(
          api.cuFuncSetAttribute(function, MaxDynamicSharedBytes, bytes)));
}

Error CUDAModule::encodeTensorMap(llvm::MutableArrayRef<uint8_t> param) {
  static constexpr uint32_t everyElement[TensorMap::maxRank] = {1, 1, 1, 1, 1};
  TensorMapValue map;
  std::memcpy(&map, param.data(), sizeof(map));
  auto type = map.elementBytes == 8 ? UInt64
                                    : DataType(llvm::Log2_32(map.elementBytes));
  auto swizzle =
      map.swizzle ? Swizzle(llvm::Log2_32(map.swizzle / TensorMap::alignment))
                  : NoSwizzle;
  EncodedTensorMap encoded;
  if (Error error = device.check(api.cuTensorMapEncodeTiled(
          &encoded, type, map.rank, toPointer(map.address), map.sizes.data(),
          map.strides.data(), map.box.data(), everyElement, NoInterleave,
          swizzle, Promote128, FillWithZero)))
    return addPlace("cannot make a tensor map", std::move(error));
  llvm::copy(encoded.bytes, param.begin());
  return Error::success();
}

Error CUDAModule::launchEntry(Handle function, const HardwareLaunch &launch) {
  if (launch.sharedBytes != 0)
    if (Error error =
            allowSharedBytes(function, static_cast<int>(launch.sharedBytes)))
      return error;

  LaunchAttribute attributes[2];
  LaunchConfig config = {};
  llvm::copy(launch.grid, config.grid);
  llvm::copy(launch.block, config.block);
  config.sharedBytes = launch.sharedBytes;
  config.attributes = attributes;
  if (launch.variant->cooperative)
    attributes[config.numAttributes++] = {Cooperative, {1}};
  // Older chips cannot overlap launches, and not overlapping is always right.
  if (launch.variant->pdl && device.capability >= 90)
    attributes[config.numAttributes++] = {ProgrammaticSerialization, {1}};

  for (auto [index, param] : llvm::enumerate(launch.variant->params))
    if (param.kind == Param::Kind::TensorMap)
      if (Error error = encodeTensorMap(launch.getParam(index)))
        return error;
  auto params = getParamPointers(launch);
  return device.check(
      api.cuLaunchKernelEx(&config, function, params.data(), nullptr));
}

Expected<std::unique_ptr<Device>> kiln::openCUDADevice() {
  auto device = std::make_unique<CUDADevice>();
  if (Error error = device->open())
    return error;
  return device;
}
