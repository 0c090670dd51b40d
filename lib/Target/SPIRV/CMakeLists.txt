add_kiln_library(KilnTargetSPIRV NO_MLIR
  Check.cpp
  Legalize.cpp
  Ocloc.cpp
  SPIRV.cpp

  LINK
  KilnTargetLLVM
  LLVMObject
  LLVMSPIRVCodeGen
  )
