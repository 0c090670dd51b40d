add_library(kiln-bench MODULE Launcher.cpp)
_kiln_set_options(kiln-bench)
target_link_libraries(kiln-bench PRIVATE KilnRuntime)
# It goes to machines with a GPU, and there meets Triton's own copy of LLVM.
target_link_options(kiln-bench PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(kiln-bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_kiln_tool(kiln-launch-cost NO_MLIR LaunchCost.cpp LINK KilnLaunch Kiln::Runtime ${CMAKE_DL_LIBS})
