add_kiln_library(KilnSIMTToSPIRV
  Builtins.cpp
  Communication.cpp
  Debugging.cpp
  Kernels.cpp
  Math.cpp
  Matrices.cpp
  SIMTToSPIRV.cpp
  SpecialFunctions.cpp

  LINK
  KilnSIMTToLLVM
  KilnSIMTTransforms
  )
