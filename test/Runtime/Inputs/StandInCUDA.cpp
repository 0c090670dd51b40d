//===- StandInCUDA.cpp - A libcuda.so.1 for tests -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It takes PTX text for a cubin too, and reads only the entry points'
// signatures. STAND_IN_CHIP is the compute capability, or 0 for no device. The
// entry `store(ptr, value)` does that silently, and on any number of threads.
//
//===----------------------------------------------------------------------===//

#include "../../../lib/Runtime/CUDA/DriverAPI.h"
#include "StandIn.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>
#include <list>

using namespace kiln::cuda;
using llvm::StringRef;
using standin::require;

namespace {
struct Function : standin::Function {
  /// Used with no ordering, so that it hides no race from ThreadSanitizer.
  std::atomic<int> maxSharedBytes = 48 * 1024;
};
using Module = std::list<Function>;
} // namespace

static constexpr auto invalidValue = static_cast<Result>(1);
static constexpr auto invalidImage = static_cast<Result>(200);
static constexpr auto notFound = static_cast<Result>(500);

static standin::GPU gpu;
static bool isInitialized = false;
static thread_local Handle currentContext = nullptr;

static int getCapability() {
  return std::stoi(standin::getSetting("STAND_IN_CHIP", "90").str());
}

static void *toPointer(uint64_t address) {
  return llvm::bit_cast<void *>(address);
}

/// What a call that needs a context returns if nothing else is wrong.
static Result getStatus() {
  require(currentContext == &gpu, "no context is current");
  return gpu.hasFaulted ? AssertionFailed : Success;
}

/// The size of a parameter such as `.param .u32 n` or `.param .b8 v[4]`.
static size_t getParamSize(StringRef declaration) {
  unsigned bits = 0, count = 1;
  for (StringRef word : llvm::split(declaration, ' '))
    if (word.consume_front("."))
      word.substr(1).getAsInteger(10, bits);
  declaration.split('[').second.consumeInteger(10, count);
  return size_t(bits) / 8 * count;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result cuInit(unsigned flags) {
  isInitialized = getCapability() != 0;
  return isInitialized ? Success : NoDevice;
}

Result cuGetErrorName(Result result, const char **name) {
  *name = result == invalidImage ? "CUDA_ERROR_INVALID_IMAGE"
          : result == notFound   ? "CUDA_ERROR_NOT_FOUND"
                                 : "CUDA_ERROR_INVALID_VALUE";
  return Success;
}

Result cuGetErrorString(Result, const char **text) {
  *text = "refused";
  return Success;
}

Result cuDeviceGet(int *device, int ordinal) {
  require(isInitialized && ordinal == 0, "no such device");
  *device = 0;
  return Success;
}

Result cuDeviceGetName(char *name, int size, int) {
  std::snprintf(name, size, "Stand-in");
  return Success;
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute, int) {
  constexpr int multiprocessors = 5;
  *value = attribute == Multiprocessors   ? multiprocessors
           : attribute == CapabilityMajor ? getCapability() / 10
                                          : getCapability() % 10;
  return Success;
}

Result cuDevicePrimaryCtxRetain(Handle *context, int) {
  ++gpu.numHandles;
  *context = &gpu;
  return Success;
}

Result cuDevicePrimaryCtxRelease_v2(int) {
  require(--gpu.numHandles == 0, "a module or an event outlives its context");
  currentContext = nullptr;
  return Success;
}

Result cuCtxGetCurrent(Handle *context) {
  *context = currentContext;
  return Success;
}

Result cuCtxGetDevice(int *device) {
  *device = 0;
  return getStatus();
}

Result cuCtxSetCurrent(Handle context) {
  currentContext = context;
  return Success;
}

Result cuCtxSetLimit(Limit, size_t) { return getStatus(); }
Result cuCtxSynchronize() { return getStatus(); }

Result cuModuleLoadDataEx(Handle *handle, const void *image,
                          unsigned numOptions, JITOption *options,
                          void **values) {
  if (Result status = getStatus())
    return status;
  StringRef text = static_cast<const char *>(image);
  if (!text.contains(".entry ")) {
    require(numOptions >= 2 && options[0] == ErrorLog &&
                options[1] == ErrorLogSize,
            "no error log");
    std::snprintf(static_cast<char *>(values[0]),
                  reinterpret_cast<size_t>(values[1]), "the log's text\n");
    return invalidImage;
  }
  auto *module = new Module;
  for (StringRef entry : llvm::drop_begin(llvm::split(text, ".entry "))) {
    auto [name, params] = entry.split(')').first.split('(');
    module->emplace_back().name = name;
    module->back().code = text;
    for (StringRef param : llvm::drop_begin(llvm::split(params, ".param")))
      module->back().paramSizes.push_back(getParamSize(param));
  }
  ++gpu.numHandles;
  *handle = module;
  return Success;
}

Result cuModuleUnload(Handle module) {
  delete static_cast<Module *>(module);
  --gpu.numHandles;
  return getStatus();
}

Result cuModuleGetFunction(Handle *handle, Handle module, const char *name) {
  for (Function &function : *static_cast<Module *>(module)) {
    *handle = &function;
    if (function.name == name)
      return getStatus();
  }
  return notFound;
}

Result cuFuncGetAttribute(int *value, FunctionAttribute, Handle function) {
  *value = static_cast<Function *>(function)->maxSharedBytes;
  return getStatus();
}

Result cuFuncSetAttribute(Handle function, FunctionAttribute, int value) {
  if (value > 227 * 1024)
    return invalidValue;
  static_cast<Function *>(function)->maxSharedBytes.store(
      value, std::memory_order_relaxed);
  return getStatus();
}

Result cuLaunchKernelEx(const LaunchConfig *config, Handle handle,
                        void **params, void **extra) {
  if (Result status = getStatus())
    return status;
  const Function &function = *static_cast<Function *>(handle);
  auto grid = std::to_array(config->grid), block = std::to_array(config->block);
  if (extra ||
      config->sharedBytes >
          unsigned(function.maxSharedBytes.load(std::memory_order_relaxed)) ||
      llvm::is_contained(grid, 0U) || grid[1] > 65535 || grid[2] > 65535 ||
      block[0] * block[1] * block[2] > 1024)
    return invalidValue;
  if (function.name == "store") {
    **static_cast<int32_t **>(params[0]) = *static_cast<int32_t *>(params[1]);
    return Success;
  }

  std::string flags = standin::describeStream(config->stream);
  for (const LaunchAttribute &attribute :
       llvm::ArrayRef(config->attributes, config->numAttributes))
    if (attribute.id == ClusterDimension)
      flags += llvm::formatv(" cluster={0},{1},{2}", attribute.value[0],
                             attribute.value[1], attribute.value[2]);
    else if (attribute.value[0])
      flags += attribute.id == Cooperative ? " cooperative" : " pdl";
  gpu.launch(function, grid, block, config->sharedBytes, flags, params);
  return Success;
}

Result cuMemAlloc_v2(uint64_t *address, size_t size) {
  if (Result status = getStatus())
    return status;
  *address = reinterpret_cast<uint64_t>(gpu.allocate(size));
  return Success;
}

Result cuMemFree_v2(uint64_t address) {
  gpu.free(toPointer(address));
  return getStatus();
}

Result cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size) {
  gpu.checkRange(toPointer(to), size);
  std::memcpy(toPointer(to), from, size);
  return getStatus();
}

Result cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) {
  gpu.checkRange(toPointer(from), size);
  std::memcpy(to, toPointer(from), size);
  return getStatus();
}

Result cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t size, Handle) {
  gpu.checkRange(toPointer(from), size);
  return cuMemcpyHtoD_v2(to, toPointer(from), size);
}

Result cuMemsetD8Async(uint64_t address, unsigned char, size_t size, Handle) {
  gpu.flushCache(toPointer(address), size);
  return getStatus();
}

Result cuEventCreate(Handle *event, unsigned) {
  ++gpu.numHandles;
  *event = new float(0);
  return getStatus();
}

Result cuEventDestroy_v2(Handle event) {
  --gpu.numHandles;
  delete static_cast<float *>(event);
  return getStatus();
}

Result cuTensorMapEncodeTiled(EncodedTensorMap *, DataType type, uint32_t rank,
                              void *, const uint64_t *sizes,
                              const uint64_t *strides, const uint32_t *box,
                              const uint32_t *, Interleave, Swizzle swizzle,
                              Promotion, Fill) {
  std::printf("tensor map of type %d, swizzle %d:", type, swizzle);
  for (uint32_t axis = 0; axis < rank; ++axis)
    std::printf(" %u of %lu by %lu;", box[axis], sizes[axis],
                axis ? strides[axis - 1] : 0);
  std::printf("\n");
  return Success;
}

Result cuEventRecord(Handle event, Handle) {
  *static_cast<float *>(event) = gpu.clock;
  return getStatus();
}

Result cuEventElapsedTime(float *time, Handle start, Handle end) {
  *time = *static_cast<float *>(end) - *static_cast<float *>(start);
  return getStatus();
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)

#define KILN_CHECK(name, ...)                                                  \
  static_assert(std::is_same_v<decltype(&name), decltype(DriverAPI::name)>);
KILN_CUDA_FUNCTIONS(KILN_CHECK)
