add_kiln_tool(kiln
  Compile.cpp
  Inspect.cpp
  Reader.cpp
  Run.cpp
  SharedFlags.cpp
  kiln.cpp

  LINK
  KilnCompiler
  KilnExecution
  KilnRuntime
  )
# Relocating LLVM's tables at each start takes as long as a small kernel's passes.
target_link_options(kiln PRIVATE -no-pie -static-libstdc++ -static-libgcc)
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
add_executable(Kiln::kiln ALIAS kiln)
