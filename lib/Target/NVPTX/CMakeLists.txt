add_kiln_library(KilnTargetNVPTX
  NVPTX.cpp
  Ptxas.cpp
  Toolkit.cpp
  WrappingLoops.cpp

  LINK
  KilnSIMTToNVVM
  KilnTargetLLVM
  LLVMNVPTXCodeGen
  )
