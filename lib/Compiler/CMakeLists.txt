add_kiln_library(KilnCompiler
  Registration.cpp

  LINK
  KilnChip
  KilnTTDialect
  KilnSIMTDialect
  MLIRArithDialect
  MLIRControlFlowDialect
  MLIRGPUDialect
  MLIRLLVMDialect
  MLIRMathDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  MLIRTransforms
  MLIRUBDialect
  MLIRVectorDialect
  )
