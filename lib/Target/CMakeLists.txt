add_subdirectory(LLVM)
add_subdirectory(NVPTX)

add_kiln_library(KilnTarget
  Backend.cpp

  LINK
  KilnSIMTTransforms
  KilnTargetNVPTX
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow
  )
