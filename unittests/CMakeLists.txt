find_package(GTest REQUIRED)

add_subdirectory(Chip)
add_subdirectory(Bundle)
add_subdirectory(Launch)
add_subdirectory(Runtime)
add_subdirectory(Layout)
add_subdirectory(Execution)
add_subdirectory(Conversion)
