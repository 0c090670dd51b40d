add_kiln_unittest(ProcessTests NO_MLIR ChildProcessTest.cpp LINK KilnProcess)
