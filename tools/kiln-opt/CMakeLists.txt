add_kiln_tool(kiln-opt
  kiln-opt.cpp
  TestAddressFacts.cpp
  TestPasses.cpp

  LINK
  KilnCompiler
  MLIRGPUTransforms
  MLIROptLib
  )
