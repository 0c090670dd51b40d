add_kiln_library(KilnSignature
  Signature.cpp

  LINK
  KilnBundle
  KilnTTDialect
  MLIRGPUDialect
  MLIRLLVMDialect
  )

add_kiln_library(KilnAnalysis
  Access.cpp
  AddressAnalysis.cpp
  Box.cpp
  Channel.cpp
  Combiner.cpp
  DataDependence.cpp
  Dependence.cpp
  IndexForm.cpp
  IndexMap.cpp
  LaunchAlgebra.cpp
  Overlap.cpp
  Polynomial.cpp
  Waiting.cpp

  LINK
  KilnTileDialect
  MLIRArithDialect
  MLIRArithUtils
  MLIRGPUDialect
  MLIRSCFDialect
  )
