add_kiln_library(KilnTileToGPU
  AtomicPatterns.cpp
  CombiningPatterns.cpp
  ConvertLayout.cpp
  ElementwisePatterns.cpp
  Mask.cpp
  MemoryPatterns.cpp
  ProgramPatterns.cpp
  ShapePatterns.cpp
  ThreadBuilder.cpp
  TileToGPU.cpp

  LINK
  KilnAnalysis
  MLIRGPUDialect
  MLIRSCFTransforms
  MLIRVectorDialect
  )
