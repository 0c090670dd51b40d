find_package(Threads REQUIRED)

if(KILN_BUILD_C_COMPILER)
  add_kiln_tool(kiln-c-compile NO_MLIR kiln-c-compile.c LINK Kiln::Compiler Threads::Threads)
endif()
