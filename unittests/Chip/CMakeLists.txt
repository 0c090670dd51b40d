add_kiln_unittest(ChipTests NO_MLIR ChipTest.cpp LINK KilnChip)
