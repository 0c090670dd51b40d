add_kiln_library(KilnCompiler
  Registration.cpp

  LINK
  KilnChip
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
