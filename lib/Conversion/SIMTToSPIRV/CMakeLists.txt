add_kiln_library(KilnSIMTToSPIRV
  Builtins.cpp
  Kernels.cpp
  Math.cpp
  Matrices.cpp
  Memory.cpp
  SIMTToSPIRV.cpp
  SpecialFunctions.cpp

  LINK
  KilnSIMTToLLVM
  KilnSIMTTransforms
  )
