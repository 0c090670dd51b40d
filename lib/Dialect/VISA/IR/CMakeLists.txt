add_kiln_library(KilnVISADialect
  VISADialect.cpp
  VISAOps.cpp
  VerifyRawOperands.cpp

  LINK
  MLIRInferTypeOpInterface
  MLIRIR
  MLIRSideEffectInterfaces
  )
