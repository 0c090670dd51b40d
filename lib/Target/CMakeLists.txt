add_subdirectory(LLVM)
add_subdirectory(AMDGPU)
add_subdirectory(NVPTX)

add_kiln_library(KilnTarget
  Backend.cpp

  LINK
  KilnSIMTTransforms
  KilnTargetAMDGPU
  KilnTargetNVPTX
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow
  )
