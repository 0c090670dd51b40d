# A library depends only on those listed before it.
add_subdirectory(Chip)
add_subdirectory(Bundle)
add_subdirectory(Launch)
add_subdirectory(Runtime)
add_subdirectory(Dialect)
add_subdirectory(Analysis)
add_subdirectory(Execution)
add_subdirectory(Compiler)
