# The package's two extension modules. With links to the package's sources beside them, this
# folder of the build can go on the PYTHONPATH.

find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind 3.1 REQUIRED CONFIG HINTS ${Python_SITELIB}/nanobind/cmake)

# nanobind's assertions would take a fifth of a launch's time.
add_compile_definitions(NDEBUG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/kiln)
add_custom_target(kiln-python)

# A module holds all that it links and exports only its entry point, so that it can share a process
# with Triton's LLVM, and with any C++ library that PyTorch has loaded.
function(add_kiln_python_module name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" LINK)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
  nanobind_add_module(${name} STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kiln${name}
    ${ARG_UNPARSED_ARGUMENTS})
  _kiln_set_warnings(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports} LINKER:--as-needed -static-libstdc++ -static-libgcc)
  set_target_properties(${name} PROPERTIES
    DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${package} LINK_DEPENDS ${exports})
  add_dependencies(kiln-python ${name})
  install(TARGETS ${name} DESTINATION kiln COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

add_kiln_python_module(_runtime
  src/ArgumentPack.cpp
  src/Dispatcher.cpp
  src/Family.cpp
  src/Kernel.cpp
  src/Launcher.cpp
  src/Recordings.cpp
  src/RuntimeModule.cpp
  src/Torch.cpp
  src/TorchLaunch.cpp
  src/Values.cpp
  LINK kiln-runtime-objects)
add_kiln_python_module(_compiler src/CompilerModule.cpp LINK kiln-compiler-objects KilnCommand)

# Caches of compiled kernels name the compiler by this digest, without reading all of it.
add_custom_command(TARGET _compiler POST_BUILD WORKING_DIRECTORY ${package} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E sha256sum $<TARGET_FILE_NAME:_compiler> > _compiler.sha256)
install(FILES ${package}/_compiler.sha256 DESTINATION kiln COMPONENT python EXCLUDE_FROM_ALL)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} * kiln/*)
list(FILTER sources EXCLUDE REGEX "^(CMakeLists.txt|kiln|src)$|__pycache__")
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source}
    SYMBOLIC)
endforeach()

# Both ways in which KILN=1 takes effect. The wheel has its entry point from pyproject.toml.
install(FILES kiln.pth DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/kiln-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Name: kiln\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[triton.backends]\nkiln = _kiln_plugin\n")

set_property(GLOBAL APPEND PROPERTY KILN_EXECUTABLES kiln-python)
