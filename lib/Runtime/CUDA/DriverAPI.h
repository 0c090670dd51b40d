//===- DriverAPI.h - The part of CUDA's driver in use -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Declared here so that Kiln builds without the CUDA Toolkit. Where there is a
// cuda.h, unittests/Runtime/CUDADriverAPITest.cpp compares the two.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_RUNTIME_CUDA_DRIVERAPI_H
#define KILN_LIB_RUNTIME_CUDA_DRIVERAPI_H

#include <cstddef>
#include <cstdint>

namespace kiln::cuda {

enum Result : int { Success = 0, NoDevice = 100, AssertionFailed = 710 };
enum DeviceAttribute : int {
  Multiprocessors = 16,
  CapabilityMajor = 75,
  CapabilityMinor = 76
};
enum FunctionAttribute : int { MaxDynamicSharedBytes = 8 };
enum JITOption : int { ErrorLog = 5, ErrorLogSize = 6, GenerateLineInfo = 13 };
enum Limit : int { PrintfBufferSize = 1 };
enum LaunchAttributeID : int {
  Cooperative = 2,
  ClusterDimension = 4,
  ProgrammaticSerialization = 6
};
enum DataType : int {
  UInt8 = 0,
  UInt16 = 1,
  UInt32 = 2,
  UInt64 = 4,
  TFloat32 = 11
};
enum Interleave : int { NoInterleave = 0 };
/// The base-two logarithm of its width in units of 16 bytes.
enum Swizzle : int { NoSwizzle = 0, Swizzle128 = 3 };
enum Promotion : int { Promote128 = 2 };
enum Fill : int { FillWithZero = 0 };

struct alignas(128) EncodedTensorMap {
  uint8_t bytes[128];
};

/// A context, module, function, stream or event.
using Handle = void *;

struct LaunchAttribute {
  LaunchAttributeID id;
  /// A union, of which the attributes in use read up to three ints.
  alignas(8) int value[16];
};

struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  Handle stream;
  LaunchAttribute *attributes;
  unsigned numAttributes;
};

/// X(symbol, parameter types...) for each function; all return a Result.
#define KILN_CUDA_FUNCTIONS(X)                                                 \
  X(cuInit, unsigned)                                                          \
  X(cuGetErrorName, Result, const char **)                                     \
  X(cuGetErrorString, Result, const char **)                                   \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDeviceGetAttribute, int *, DeviceAttribute, int)                         \
  X(cuDevicePrimaryCtxRetain, Handle *, int)                                   \
  X(cuDevicePrimaryCtxRelease_v2, int)                                         \
  X(cuCtxGetCurrent, Handle *)                                                 \
  X(cuCtxGetDevice, int *)                                                     \
  X(cuCtxSetCurrent, Handle)                                                   \
  X(cuCtxSetLimit, Limit, size_t)                                              \
  X(cuCtxSynchronize, void)                                                    \
  X(cuModuleLoadDataEx, Handle *, const void *, unsigned, JITOption *,         \
    void **)                                                                   \
  X(cuModuleUnload, Handle)                                                    \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                       \
  X(cuFuncGetAttribute, int *, FunctionAttribute, Handle)                      \
  X(cuFuncSetAttribute, Handle, FunctionAttribute, int)                        \
  X(cuLaunchKernelEx, const LaunchConfig *, Handle, void **, void **)          \
  X(cuTensorMapEncodeTiled, EncodedTensorMap *, DataType, uint32_t, void *,    \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    Interleave, Swizzle, Promotion, Fill)                                      \
  X(cuMemAlloc_v2, uint64_t *, size_t)                                         \
  X(cuMemFree_v2, uint64_t)                                                    \
  X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                           \
  X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                 \
  X(cuMemcpyDtoDAsync_v2, uint64_t, uint64_t, size_t, Handle)                  \
  X(cuMemsetD8Async, uint64_t, unsigned char, size_t, Handle)                  \
  X(cuEventCreate, Handle *, unsigned)                                         \
  X(cuEventDestroy_v2, Handle)                                                 \
  X(cuEventRecord, Handle, Handle)                                             \
  X(cuEventElapsedTime, float *, Handle, Handle)

struct DriverAPI {
#define KILN_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

} // namespace kiln::cuda

#endif // KILN_LIB_RUNTIME_CUDA_DRIVERAPI_H
