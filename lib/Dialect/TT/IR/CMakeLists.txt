add_kiln_library(KilnTTDialect
  TTDialect.cpp
  TTOps.cpp
  TTTypes.cpp

  LINK
  MLIRArithDialect
  MLIRControlFlowDialect
  MLIRFunctionInterfaces
  MLIRIR
  MLIRTransformUtils
  MLIRUBDialect
  )
