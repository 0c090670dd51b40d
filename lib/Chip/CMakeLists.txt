add_kiln_library(KilnChip NO_MLIR Chip.cpp MatrixInstruction.cpp LINK KilnLayout)
