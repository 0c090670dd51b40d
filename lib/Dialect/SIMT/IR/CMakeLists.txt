add_kiln_library(KilnSIMTDialect
  SIMTBoxOps.cpp
  SIMTDialect.cpp
  SIMTMatrixOps.cpp
  SIMTOps.cpp

  LINK
  KilnBundle
  KilnChip
  MLIRGPUDialect
  MLIRLLVMDialect
  )
