add_subdirectory(LLVM)
add_subdirectory(AMDGPU)
add_subdirectory(NVPTX)
add_subdirectory(SPIRV)
add_subdirectory(VISA)

add_kiln_library(KilnTarget
  Backend.cpp
  LineInfo.cpp
  Lowering.cpp
  Replay.cpp
  ViaVISA.cpp

  LINK
  KilnSIMTToSPIRV
  KilnSIMTTransforms
  KilnSupport
  KilnTargetAMDGPU
  KilnTargetNVPTX
  KilnTargetSPIRV
  KilnTargetVISA
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRNVVMToLLVMIRTranslation
  MLIRReconcileUnrealizedCasts
  MLIRSCFUtils
  )
