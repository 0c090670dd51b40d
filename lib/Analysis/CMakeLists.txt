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
  IndexForm.cpp
  LaunchAlgebra.cpp
  Polynomial.cpp

  LINK
  KilnTileDialect
  MLIRArithDialect
  MLIRArithUtils
  MLIRSCFDialect
  )
