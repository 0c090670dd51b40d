cmake_minimum_required(VERSION 3.25)
# LLVM's CMake package needs C.
project(Formula LANGUAGES C CXX)

find_package(Kiln 0.1 REQUIRED COMPONENTS MLIR)

add_executable(formula formula.cpp)
target_link_libraries(formula PRIVATE Kiln::MLIR)
