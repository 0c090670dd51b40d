add_kiln_library(KilnNVGPUOps
  NVGPU.cpp

  LINK
  KilnSIMTDialect
  MLIRNVGPUDialect
  )
