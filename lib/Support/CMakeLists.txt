add_kiln_library(KilnSupport
  Reproducer.cpp
  SourceLines.cpp

  LINK
  KilnProcess
  MLIRIR
  MLIRPass
  )
