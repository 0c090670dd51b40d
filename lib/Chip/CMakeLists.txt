add_kiln_library(KilnChip NO_MLIR Chip.cpp MatrixUnit.cpp LINK KilnLayout)
