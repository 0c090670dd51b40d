add_kiln_library(KilnSIMTToNVVM
  Arithmetic.cpp
  InlineAsm.cpp
  Memory.cpp
  PTXStatement.cpp
  SIMTToNVVM.cpp

  LINK
  KilnSIMTToLLVM
  )
