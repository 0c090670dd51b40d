add_kiln_unittest(LayoutTests NO_MLIR LayoutTest.cpp LINK KilnLayout)
