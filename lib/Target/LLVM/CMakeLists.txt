add_kiln_library(KilnTargetLLVM NO_MLIR
  CodeGenerator.cpp
  ExternalTool.cpp
  HugeFunctions.cpp
  PassGate.cpp
  ShortBranches.cpp
  Structs.cpp

  LINK
  KilnBundle
  LLVMAMDGPUInfo
  LLVMIRReader
  LLVMLinker
  LLVMNVPTXInfo
  LLVMObject
  LLVMPasses
  LLVMSPIRVInfo
  MLIRTargetLLVMIRExport
  )
