add_kiln_unittest(ExecutionTests
  ElementsTest.cpp
  FloatFormatTest.cpp
  InlineAssemblyTest.cpp
  SimulatorTest.cpp
  LINK KilnExecution MLIRParser)
target_include_directories(ExecutionTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
