//===- CUDADriverAPITest.cpp - Kiln's CUDA declarations -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compares Kiln's declarations of the driver API with NVIDIA's.
//
//===----------------------------------------------------------------------===//

#include <cuda.h>

#include "../../lib/Runtime/CUDA/DriverAPI.h"

#include <gtest/gtest.h>

using namespace kiln::cuda;

/// Describes a type as far as the calling convention cares.
template <typename T>
static std::string describe() {
  using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (!std::is_pointer_v<T>)
    return (std::is_floating_point_v<T> ? "float" : "bytes") +
           std::to_string(sizeof(T));
  else if constexpr (requires { sizeof(Pointee); })
    return describe<Pointee>() + "*";
  else
    return "handle";
}

template <typename R, typename... Params>
static std::vector<std::string> describe(R (*)(Params...)) {
  return {describe<R>(), describe<Params>()...};
}

TEST(CUDADriverAPI, Signatures) {
#define KILN_COMPARE(name, ...)                                                \
  EXPECT_EQ(describe(DriverAPI().name), describe(decltype (&::name)()))        \
      << #name;
  KILN_CUDA_FUNCTIONS(KILN_COMPARE)
}

TEST(CUDADriverAPI, Constants) {
  EXPECT_EQ(+NoDevice, +CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(+AssertionFailed, +CUDA_ERROR_ASSERT);
  EXPECT_EQ(+UInt8, +CU_TENSOR_MAP_DATA_TYPE_UINT8);
  EXPECT_EQ(+UInt16, +CU_TENSOR_MAP_DATA_TYPE_UINT16);
  EXPECT_EQ(+UInt32, +CU_TENSOR_MAP_DATA_TYPE_UINT32);
  EXPECT_EQ(+UInt64, +CU_TENSOR_MAP_DATA_TYPE_UINT64);
  EXPECT_EQ(+TFloat32, +CU_TENSOR_MAP_DATA_TYPE_TFLOAT32);
  EXPECT_EQ(+NoInterleave, +CU_TENSOR_MAP_INTERLEAVE_NONE);
  EXPECT_EQ(+NoSwizzle, +CU_TENSOR_MAP_SWIZZLE_NONE);
  EXPECT_EQ(+Swizzle128, +CU_TENSOR_MAP_SWIZZLE_128B);
  EXPECT_EQ(+Promote128, +CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
  EXPECT_EQ(+FillWithZero, +CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  EXPECT_EQ(+Multiprocessors, +CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(+CapabilityMajor, +CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(+CapabilityMinor, +CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(+MaxDynamicSharedBytes,
            +CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_EQ(+GenerateLineInfo, +CU_JIT_GENERATE_LINE_INFO);
  EXPECT_EQ(+ErrorLog, +CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_EQ(+ErrorLogSize, +CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_EQ(+PrintfBufferSize, +CU_LIMIT_PRINTF_FIFO_SIZE);
  EXPECT_EQ(+Cooperative, +CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  EXPECT_EQ(+ClusterDimension, +CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  EXPECT_EQ(+ProgrammaticSerialization,
            +CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
}

TEST(CUDADriverAPI, Layouts) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value),
            offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, sharedBytes),
            offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes),
            offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, numAttributes),
            offsetof(CUlaunchConfig, numAttrs));
}
