add_subdirectory(TileToGPU)
add_subdirectory(SIMTToNVVM)
