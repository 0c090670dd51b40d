add_kiln_library(KilnTargetLLVM NO_MLIR
  CodeGenerator.cpp
  ExternalTool.cpp
  HugeFunctions.cpp

  LINK
  LLVMAMDGPUInfo
  LLVMIRReader
  LLVMLinker
  LLVMNVPTXInfo
  LLVMPasses
  LLVMSPIRVInfo
  MLIRTargetLLVMIRExport
  )
