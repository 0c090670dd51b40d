add_kiln_library(KilnChip NO_MLIR Chip.cpp LINK LLVMSupport)
