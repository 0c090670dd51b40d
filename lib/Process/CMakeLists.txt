add_kiln_library(KilnProcess NO_MLIR
  ChildProcess.cpp
  Tool.cpp
  LINK LLVMSupport)
