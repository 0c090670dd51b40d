add_subdirectory(kiln)
add_subdirectory(kiln-launch)
add_subdirectory(kiln-opt)
