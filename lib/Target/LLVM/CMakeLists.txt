add_kiln_library(KilnTargetLLVM NO_MLIR
  CodeGenerator.cpp
  ExternalTool.cpp

  LINK
  LLVMIRReader
  LLVMLinker
  LLVMPasses
  MLIRTargetLLVMIRExport
  )
