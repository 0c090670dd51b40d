add_kiln_library(KilnTTTransforms
  CarryScalarOffsets.cpp
  DecomposeAtomics.cpp
  DecomposeOps.cpp
  InlineCalls.cpp
  LowerWindows.cpp
  Normalize.cpp
  StructureControlFlow.cpp
  TileBuilder.cpp

  LINK
  KilnTTDialect
  MLIRControlFlowToSCF
  MLIRLLVMDialect
  MLIRSCFTransforms
  MLIRTransforms
  )
