add_kiln_library(KilnTargetNVPTX
  NVPTX.cpp
  Toolkit.cpp

  LINK
  KilnSIMTToNVVM
  KilnTargetLLVM
  LLVMNVPTXCodeGen
  )
