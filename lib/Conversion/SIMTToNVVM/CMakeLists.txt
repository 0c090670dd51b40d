add_kiln_library(KilnSIMTToNVVM
  Arithmetic.cpp
  Boxes.cpp
  InlineAsm.cpp
  Matrices.cpp
  Memory.cpp
  PTXStatement.cpp
  SIMTToNVVM.cpp

  LINK
  KilnSIMTToLLVM
  )
