add_subdirectory(TileToGPU)
add_subdirectory(SIMTToNVVM)
add_subdirectory(SIMTToROCDL)
add_subdirectory(SIMTToSPIRV)
