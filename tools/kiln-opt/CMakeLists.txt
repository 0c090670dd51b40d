add_kiln_tool(kiln-opt
  kiln-opt.cpp
  TestPasses.cpp

  LINK
  KilnCompiler
  MLIRGPUTransforms
  MLIROptLib
  )
