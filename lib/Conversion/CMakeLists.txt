add_subdirectory(SIMTToLLVM)
add_subdirectory(SIMTToNVVM)
