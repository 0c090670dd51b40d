add_kiln_c_library(kiln-runtime Runtime NO_MLIR Bundles.cpp Launches.cpp Runtime.cpp
  LINK KilnRuntime)

if(KILN_BUILD_C_COMPILER)
  add_kiln_c_library(kiln-compiler Compiler Compiler.cpp LINK KilnCompiler)
endif()
