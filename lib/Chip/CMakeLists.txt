add_kiln_library(KilnChip NO_MLIR BlockLoad.cpp Chip.cpp MatrixInstruction.cpp LINK KilnLayout)
