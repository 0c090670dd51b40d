add_kiln_library(KilnTargetAMDGPU
  AMDGPU.cpp
  CodeObject.cpp
  DeviceLibraries.cpp
  LoadsInFlight.cpp

  LINK
  KilnSIMTToROCDL
  KilnTargetLLVM
  LLVMAMDGPUAsmParser
  LLVMAMDGPUCodeGen
  )

# Where the system's packages put lld and ROCm's device libraries.
set_property(SOURCE CodeObject.cpp PROPERTY COMPILE_DEFINITIONS
  KILN_LLVM_TOOLS_FOLDER="${LLVM_TOOLS_BINARY_DIR}")
set_property(SOURCE DeviceLibraries.cpp PROPERTY COMPILE_DEFINITIONS
  KILN_SYSTEM_LIBRARY_FOLDER="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
