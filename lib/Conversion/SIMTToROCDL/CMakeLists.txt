add_kiln_library(KilnSIMTToROCDL
  Communication.cpp
  Debugging.cpp
  LaneMoves.cpp
  Math.cpp
  Matrices.cpp
  Memory.cpp
  SIMTToROCDL.cpp

  LINK
  KilnSIMTToLLVM
  KilnSIMTTransforms
  )
