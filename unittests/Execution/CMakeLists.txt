add_kiln_unittest(ExecutionTests
  ElementsTest.cpp
  FloatFormatTest.cpp
  InlineAssemblyTest.cpp
  LINK KilnExecution)
target_include_directories(ExecutionTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
