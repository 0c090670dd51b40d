# Finds LLVM and MLIR, and arranges for both to link statically: a tool then
# starts in a sixth of the time and needs no shared library beside it. The
# installed package does the same for a host of the C++ library.

find_package(MLIR 22.1 REQUIRED CONFIG PATHS /usr/lib/llvm-22)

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
