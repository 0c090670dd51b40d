add_kiln_library(KilnImport
  CheckKernels.cpp
  Import.cpp
  Limits.cpp
  OpText.cpp
  Respell.cpp
  RespellOps.cpp
  SourceEditor.cpp
  ThreadKernels.cpp

  LINK
  KilnTTDialect
  KilnTTTransforms
  MLIRFuncDialect
  MLIRGPUDialect
  MLIRMemRefDialect
  MLIRParser
  )
