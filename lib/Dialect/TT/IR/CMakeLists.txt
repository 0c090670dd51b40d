add_kiln_library(KilnTTDialect
  TTDialect.cpp
  TTFolders.cpp
  TTOps.cpp
  TTTypes.cpp
  VerifyMemoryOps.cpp
  VerifyTileOps.cpp

  LINK
  MLIRArithDialect
  MLIRControlFlowDialect
  MLIRDialectUtils
  MLIRFunctionInterfaces
  MLIRIR
  MLIRUBDialect
  )
