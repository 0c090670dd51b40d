add_kiln_tool(kiln-launch NO_MLIR kiln-launch.cpp LINK KilnRuntime)
target_compile_definitions(kiln-launch PRIVATE KILN_VERSION="${PROJECT_VERSION}")
# It is copied to machines with a GPU, and needs only the C library there.
target_link_options(kiln-launch PRIVATE -static-libstdc++ -static-libgcc)
