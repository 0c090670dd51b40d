add_kiln_library(KilnSIMTTransforms
  Builders.cpp
  ExpandReductions.cpp
  Legalize.cpp
  LegalizeFloats.cpp
  Scalarize.cpp

  LINK
  KilnSIMTDialect
  MLIRArithTransforms
  MLIRControlFlowDialect
  MLIRGPUDialect
  MLIRGPUUtils
  MLIRMathDialect
  MLIRSCFDialect
  MLIRTransformUtils
  MLIRVectorDialect
  )
