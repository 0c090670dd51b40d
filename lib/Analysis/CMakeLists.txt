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
  Channel.cpp
  Combiner.cpp
  IndexForm.cpp
  Polynomial.cpp

  LINK
  KilnTileDialect
  MLIRArithDialect
  MLIRSCFDialect
  )
