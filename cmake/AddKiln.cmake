# The functions that declare Kiln's libraries, tools, generated files and tests.

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# TableGen takes its search path from the directory.
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

# Built before any source that includes MLIR.
add_custom_target(kiln-generated-headers)

function(_kiln_set_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra $<$<BOOL:${KILN_WERROR}>:-Werror>
    # Generated code and overrides leave parameters unused, as they do in LLVM.
    -Wno-unused-parameter)
endfunction()

function(_kiln_set_options target)
  _kiln_set_warnings(${target})
  target_compile_options(${target} PRIVATE
    -fno-exceptions
    # Without a timestamp, ccache can reuse the precompiled header.
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Builds in different folders, a wheel's among them, share ccache's objects only if it hashes no
# absolute path. CMake's flags for a precompiled header have a needless one. The header holds
# another, so ccache hashes a .sum file in its place, and still reads the headers that went into it.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache)
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_PCH_EXTSUM=1)
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/KilnPrecompiled.dir/cmake_pch.hxx.pch.sum
    ${LLVM_PACKAGE_VERSION})
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(KilnPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
_kiln_set_options(KilnPrecompiled)
# Tools are then compiled as libraries are, or the two could not share the precompiled header.
set(mlir_code_options)
if(KILN_BUILD_C_COMPILER OR CMAKE_POSITION_INDEPENDENT_CODE)
  set(mlir_code_options -fPIC)
endif()
target_compile_options(KilnPrecompiled PRIVATE ${mlir_code_options})
target_precompile_headers(KilnPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

function(_kiln_configure target no_mlir)
  _kiln_set_options(${target})
  if(NOT no_mlir)
    target_compile_options(${target} PRIVATE ${mlir_code_options})
    target_precompile_headers(${target} REUSE_FROM KilnPrecompiled)
    add_dependencies(${target} kiln-generated-headers)
  endif()
endfunction()

# add_kiln_library(<name> [NO_MLIR] <source>... [LINK <library>...])
# NO_MLIR marks code that includes no MLIR header.
function(add_kiln_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG NO_MLIR "" LINK)
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_NO_MLIR)
    # The runtime always goes into a shared library.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  _kiln_configure(${name} ${ARG_NO_MLIR})
  set_property(GLOBAL APPEND PROPERTY KILN_LIBRARIES ${name})
endfunction()

# add_kiln_objects(<name> [NO_MLIR] <source>... [LINK <library>...])
# Code that several binaries hold in full, and that is not installed by itself.
function(add_kiln_objects name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG NO_MLIR "" LINK)
  add_library(${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_NO_MLIR)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  _kiln_configure(${name} ${ARG_NO_MLIR})
endfunction()

# add_kiln_c_library(<name> <Kiln::alias> [NO_MLIR] <source>... [LINK <library>...])
# A shared library that holds all that it links, and exports only kiln_*. Its code is also in
# <name>-objects.
function(add_kiln_c_library name alias)
  add_kiln_objects(${name}-objects ${ARGN})
  target_compile_definitions(${name}-objects PRIVATE KILN_VERSION="${PROJECT_VERSION}")
  set(exports ${PROJECT_SOURCE_DIR}/lib/CAPI/exports.map)
  add_library(${name} SHARED)
  add_library(Kiln::${alias} ALIAS ${name})
  target_include_directories(${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE ${name}-objects)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--as-needed)
  # The interface only ever grows, so the soname stays.
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${alias} SOVERSION 1 LINK_DEPENDS ${exports})
  set_property(GLOBAL APPEND PROPERTY KILN_EXECUTABLES ${name})
endfunction()

# add_kiln_tool(<name> [NO_MLIR] <source>... [LINK <library>...])
function(add_kiln_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG NO_MLIR "" LINK)
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  target_link_options(${name} PRIVATE LINKER:--gc-sections LINKER:--as-needed)
  _kiln_configure(${name} ${ARG_NO_MLIR})
  set_property(GLOBAL APPEND PROPERTY KILN_EXECUTABLES ${name})
endfunction()

# add_kiln_unittest(<name> [NO_MLIR] <source>... [LINK <library>...])
# lit finds the result by its name, which must end in "Tests".
function(add_kiln_unittest name)
  add_kiln_tool(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unittests/bin)
endfunction()

add_custom_target(kiln-reference ALL)

# Writes reference/<folder>-<subject>.md, where the folder is the dialect's or the conversion's.
function(_kiln_document source subject generator)
  string(REGEX REPLACE "/(IR|Transforms)$" "" folder ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET folder FILENAME folder)
  set(page ${PROJECT_BINARY_DIR}/reference/${folder}-${subject}.md)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${subject}.d)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/reference)
  get_directory_property(includes INCLUDE_DIRECTORIES)
  list(TRANSFORM includes PREPEND -I)
  add_custom_command(OUTPUT ${page} DEPFILE ${depfile} DEPENDS ${source} VERBATIM
    COMMAND ${MLIR_TABLEGEN_EXE} ${generator} ${includes} -I${CMAKE_CURRENT_SOURCE_DIR}
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${page} -d ${depfile})
  add_custom_target(kiln-reference-${folder}-${subject} DEPENDS ${page})
  add_dependencies(kiln-reference kiln-reference-${folder}-${subject})
endfunction()

# kiln_tablegen(<file.td> "<output> <option>..." ...)
# A file of ops or of passes also gets a page of the reference.
function(kiln_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  foreach(rule IN LISTS ARGN)
    separate_arguments(rule)
    mlir_tablegen(${rule})
  endforeach()
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(kiln-generated-headers ${name})
  if(ARGN MATCHES -gen-op-decls)
    string(REGEX MATCH " -dialect=[a-z_]+" dialect "${ARGN}")
    separate_arguments(generator UNIX_COMMAND "-gen-dialect-doc${dialect}")
    _kiln_document(${source} ops "${generator}")
  elseif(ARGN MATCHES -gen-pass-decls)
    _kiln_document(${source} passes -gen-pass-doc)
  endif()
endfunction()
