add_kiln_library(KilnTargetSPIRV NO_MLIR
  BinaryGenerator.cpp
  Check.cpp
  Legalize.cpp
  Lines.cpp
  Ocloc.cpp
  Operands.cpp
  SPIRV.cpp
  Traps.cpp

  LINK
  KilnTargetLLVM
  LLVMObject
  LLVMSPIRVCodeGen
  )
