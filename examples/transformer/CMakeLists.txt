cmake_minimum_required(VERSION 3.25)
project(Transformer LANGUAGES CXX)

find_package(Kiln REQUIRED)
# One that has Triton, PyTorch and Kiln. A project could keep block.kiln in their place.
find_package(Python REQUIRED)
add_custom_command(OUTPUT block.kiln DEPENDS model.py record.py
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/record.py)

add_executable(transformer transformer.cpp)
kiln_add_kernels(transformer NAME block SOURCES ${CMAKE_CURRENT_BINARY_DIR}/block.kiln)
