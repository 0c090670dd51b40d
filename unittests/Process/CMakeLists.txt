add_kiln_unittest(ProcessTests NO_MLIR ChildProcessTest.cpp ToolTest.cpp
  LINK KilnProcess)
