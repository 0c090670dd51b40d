find_package(Threads REQUIRED)

add_kiln_tool(kiln-c-launch NO_MLIR kiln-c-launch.c
  LINK Kiln::Runtime Threads::Threads ${CMAKE_DL_LIBS})
if(CMAKE_C_FLAGS MATCHES -fsanitize)
  target_compile_definitions(kiln-c-launch PRIVATE KILN_SANITIZED)
endif()

if(KILN_BUILD_C_COMPILER)
  add_kiln_tool(kiln-c-compile NO_MLIR kiln-c-compile.c LINK Kiln::Compiler Threads::Threads)
endif()
