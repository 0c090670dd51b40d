add_kiln_library(KilnSignature
  Signature.cpp

  LINK
  KilnBundle
  KilnTTDialect
  MLIRGPUDialect
  MLIRLLVMDialect
  )
