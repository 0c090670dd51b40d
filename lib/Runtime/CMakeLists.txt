add_kiln_library(KilnRuntime NO_MLIR
  CUDA/CUDADevice.cpp
  Device.cpp
  Drivers.cpp
  ResidentLaunch.cpp
  Run.cpp
  Tuner.cpp
  LINK KilnLaunch ${CMAKE_DL_LIBS})

# These need their vendor's headers to build, and its driver only to run.
find_path(KILN_HIP_INCLUDE_DIR hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(KILN_HIP_INCLUDE_DIR)
  target_sources(KilnRuntime PRIVATE HIP/HIPDevice.cpp)
  target_include_directories(KilnRuntime SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
  target_compile_definitions(KilnRuntime PRIVATE KILN_HAVE_HIP __HIP_PLATFORM_AMD__)
else()
  message(STATUS "No HIP headers (libamdhip64-dev): building without --device hip")
endif()

find_path(KILN_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h)
if(KILN_LEVEL_ZERO_INCLUDE_DIR)
  target_sources(KilnRuntime PRIVATE LevelZero/LevelZeroDevice.cpp)
  target_include_directories(KilnRuntime SYSTEM PRIVATE ${KILN_LEVEL_ZERO_INCLUDE_DIR})
  target_compile_definitions(KilnRuntime PRIVATE KILN_HAVE_LEVEL_ZERO)
else()
  message(STATUS "No Level Zero headers (libze-dev): building without --device ze")
endif()
