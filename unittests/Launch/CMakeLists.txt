add_kiln_unittest(LaunchTests NO_MLIR BufferTest.cpp LaunchFileTest.cpp LINK KilnLaunch)
