add_kiln_library(KilnSIMTDialect
  SIMTDialect.cpp
  SIMTOps.cpp

  LINK
  KilnChip
  MLIRLLVMDialect
  )
