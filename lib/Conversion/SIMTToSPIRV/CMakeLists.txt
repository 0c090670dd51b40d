add_kiln_library(KilnSIMTToSPIRV
  Builtins.cpp
  Communication.cpp
  Kernels.cpp
  Math.cpp
  Matrices.cpp
  Memory.cpp
  Printing.cpp
  SIMTToSPIRV.cpp
  SpecialFunctions.cpp

  LINK
  KilnSIMTToLLVM
  KilnSIMTTransforms
  )
