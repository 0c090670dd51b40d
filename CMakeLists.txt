cmake_minimum_required(VERSION 3.25)
# LLVM's CMake package probes for its dependencies with the C compiler.
project(Kiln VERSION 0.1.0 LANGUAGES C CXX)

option(KILN_BUILD_TESTS "Build the lit and unit test suites" ${PROJECT_IS_TOP_LEVEL})
option(KILN_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(KilnDependencies)
include(AddKiln)

add_subdirectory(include/kiln)
add_subdirectory(lib)
add_subdirectory(tools)

if(KILN_BUILD_TESTS)
  add_subdirectory(unittests)
  add_subdirectory(test)
  add_subdirectory(benchmarks)
endif()
