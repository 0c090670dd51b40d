find_program(KILN_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Unit/lit.site.cfg.py.in Unit/lit.site.cfg.py @ONLY)

add_subdirectory(CAPI/Inputs)
add_subdirectory(Fuzzers/Inputs)
add_subdirectory(Runtime/Inputs)
add_subdirectory(Target/SPIRV/Inputs)

get_property(executables GLOBAL PROPERTY KILN_EXECUTABLES)
add_custom_target(check-kiln
  COMMAND ${KILN_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${executables}
  USES_TERMINAL)
