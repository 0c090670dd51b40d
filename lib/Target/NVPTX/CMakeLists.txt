add_kiln_library(KilnTargetNVPTX
  NVPTX.cpp
  Ptxas.cpp
  RolledLoops.cpp
  Toolkit.cpp

  LINK
  KilnSIMTToNVVM
  KilnTargetLLVM
  LLVMNVPTXCodeGen
  )
