# Finds LLVM and MLIR, and arranges for both to link statically: a tool then
# starts in a sixth of the time and needs no shared library beside it.

find_package(MLIR 22.1 REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Packaged MLIR archives name the shared LLVM. Linking it beside LLVM's own
# archives registers every option twice, which aborts at start.
set(llvm_archives LLVMAsmParser LLVMBitWriter LLVMFrontendOpenMP LLVMTransformUtils)
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if("LLVM" IN_LIST libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" "${llvm_archives}")
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endforeach()

# Only LLVM's constraint solver calls Z3, and Kiln does not use it.
get_target_property(libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "z3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
