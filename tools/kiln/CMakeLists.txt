add_kiln_tool(kiln
  Compile.cpp
  Inspect.cpp
  Run.cpp
  kiln.cpp

  LINK
  KilnCompiler
  KilnExecution
  KilnRuntime
  )
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
add_executable(Kiln::kiln ALIAS kiln)
