# The Python package holds the command too.
add_kiln_objects(KilnCommand
  Command.cpp
  Compile.cpp
  Inspect.cpp
  Progress.cpp
  Reader.cpp
  Run.cpp
  SharedFlags.cpp

  LINK
  KilnCompiler
  KilnExecution
  KilnRuntime
  )
target_compile_definitions(KilnCommand PRIVATE KILN_VERSION="${PROJECT_VERSION}")

add_kiln_tool(kiln NO_MLIR kiln.cpp LINK KilnCommand)
# Relocating LLVM's tables at each start takes as long as a small kernel's passes.
target_link_options(kiln PRIVATE -no-pie -static-libstdc++ -static-libgcc)
add_executable(Kiln::kiln ALIAS kiln)
