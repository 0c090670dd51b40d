add_kiln_library(KilnSupport
  Reproducer.cpp

  LINK
  MLIRIR
  MLIRPass
  )
