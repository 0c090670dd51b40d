add_kiln_tool(kiln-pack NO_MLIR kiln-pack.cpp LINK KilnBundle)

# Builds `source` as stand-ins/<file>, where tests point LD_LIBRARY_PATH.
function(add_stand_in_driver name source file)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE LLVMBinaryFormat)
  target_link_options(${name} PRIVATE LINKER:--gc-sections LINKER:--exclude-libs=ALL)
  _kiln_set_options(${name})
  set_target_properties(${name} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/stand-ins)
  add_dependencies(kiln-pack ${name})
endfunction()

add_stand_in_driver(KilnStandInCUDA StandInCUDA.cpp libcuda.so.1)

set(runtimes cuda)
if(KILN_HIP_INCLUDE_DIR)
  list(APPEND runtimes hip)
  add_stand_in_driver(KilnStandInHIP StandInHIP.cpp libamdhip64.so.7)
  target_include_directories(KilnStandInHIP SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
  target_compile_definitions(KilnStandInHIP PRIVATE __HIP_PLATFORM_AMD__)
endif()
if(KILN_LEVEL_ZERO_INCLUDE_DIR)
  list(APPEND runtimes ze)
endif()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/test/runtimes.txt CONTENT "${runtimes}")
