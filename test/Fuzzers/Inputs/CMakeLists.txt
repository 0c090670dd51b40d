# The fuzzers are built only when named, by clang. Each links copies of the sources under test,
# built with sanitizers, ahead of the ordinary libraries that supply the rest.

set(sanitizers address,undefined)

function(kiln_instrument target)
  target_compile_options(${target} PRIVATE -O1 -gline-tables-only -fno-exceptions
    -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_dependencies(${target} kiln-generated-headers)
  # The linters see these sources in their own libraries.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# add_kiln_fuzzer(<name> <library> <source>...)
function(add_kiln_fuzzer name library)
  add_executable(${name} EXCLUDE_FROM_ALL Fuzzer.cpp ${ARGN})
  kiln_instrument(${name})
  target_link_libraries(${name} PRIVATE ${library})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer,${sanitizers})
endfunction()

set(lib ${PROJECT_SOURCE_DIR}/lib)
file(GLOB bundle ${lib}/Bundle/*.cpp)
file(GLOB import ${lib}/Import/*.cpp)

add_kiln_fuzzer(kiln-fuzz-bundle KilnBundle FuzzBundle.cpp ${bundle})
add_kiln_fuzzer(kiln-fuzz-genx KilnTarget FuzzGenX.cpp WordMutator.cpp
  ${lib}/Target/VISA/GenX.cpp ${lib}/Target/VISA/ReadModule.cpp)
add_kiln_fuzzer(kiln-fuzz-import KilnCompiler FuzzImport.cpp WordMutator.cpp ${import})
add_kiln_fuzzer(kiln-fuzz-launch KilnLaunch FuzzLaunch.cpp ${lib}/Bundle/JSON.cpp
  ${lib}/Launch/Buffer.cpp ${lib}/Launch/LaunchFile.cpp ${lib}/Launch/Numbers.cpp)
add_kiln_fuzzer(kiln-fuzz-npy KilnLaunch FuzzNpy.cpp ${lib}/Launch/Buffer.cpp ${lib}/Launch/Npy.cpp)
