cmake_minimum_required(VERSION 3.25)
# LLVM's CMake package probes for its dependencies with the C compiler.
project(Kiln VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Ahead-of-time compiler and runtime for GPU kernels in Triton IR")

option(KILN_BUILD_TESTS "Build the lit and unit test suites" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Add the rules that install and package Kiln" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_C_COMPILER "Build libkiln-compiler, the compiler's C library" OFF)
option(KILN_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(KilnDependencies)
include(AddKiln)
include(KilnAddKernels)

add_subdirectory(include/kiln)
add_subdirectory(lib)
add_subdirectory(tools)

if(KILN_BUILD_TESTS)
  add_subdirectory(unittests)
  add_subdirectory(test)
  add_subdirectory(benchmarks)
endif()
if(KILN_INSTALL)
  include(KilnInstall)
endif()
