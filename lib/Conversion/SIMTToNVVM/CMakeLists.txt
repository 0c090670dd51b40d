add_kiln_library(KilnSIMTToNVVM
  Arithmetic.cpp
  Boxes.cpp
  Communication.cpp
  Debugging.cpp
  InlineAsm.cpp
  Matrices.cpp
  Memory.cpp
  NVGPUToLLVM.cpp
  PTXStatement.cpp
  SIMTToNVVM.cpp
  TensorMemory.cpp

  LINK
  KilnNVGPUOps
  KilnSIMTToLLVM
  MLIRNVVMDialect
  )
