add_kiln_library(KilnSIMTToLLVM
  Builders.cpp
  MathFunctions.cpp
  Patterns.cpp
  SIMTToLLVM.cpp

  LINK
  KilnSIMTDialect
  MLIRArithToLLVM
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUDialect
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRUBToLLVM
  MLIRVectorToLLVM
  )
