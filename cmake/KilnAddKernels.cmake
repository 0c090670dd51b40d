# kiln_add_kernels(<target> SOURCES <file>... TARGETS <chip>... [NAME <name>] [OPTIONS <flag>...])
#
# Compiles the sources to the header <name>.h whenever one of them, a flag or the compiler
# changes. <target> can then include it, and links the runtime. A <target> that does not exist
# becomes an interface library, for others to link. <name>, which the header's identifiers start
# with, is by default <target> for such a library, and else <target>_kernels.
function(kiln_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" NAME "SOURCES;TARGETS;OPTIONS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS OR NOT ARG_SOURCES OR NOT ARG_TARGETS)
    message(FATAL_ERROR "usage: kiln_add_kernels(<target> SOURCES <file>... TARGETS <chip>... "
                        "[NAME <name>] [OPTIONS <flag>...])")
  endif()

  set(name ${target}_kernels)
  if(NOT TARGET ${target})
    add_library(${target} INTERFACE)
    set(name ${target})
  endif()
  if(DEFINED ARG_NAME)
    set(name ${ARG_NAME})
  endif()

  set(sources)
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND sources ${source})
  endforeach()
  list(JOIN ARG_TARGETS , chips)
  # A cross build names a compiler that runs on the building machine.
  set(compiler Kiln::kiln)
  if(KILN_EXECUTABLE)
    set(compiler ${KILN_EXECUTABLE})
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/kiln-kernels/${target})
  add_custom_command(OUTPUT ${folder}/${name}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${compiler} compile ${sources} --target ${chips} ${ARG_OPTIONS} -o ${folder}/${name}.h
    DEPENDS ${compiler} ${sources}
    COMMENT "Compiling the kernels of ${name}.h for ${chips}"
    VERBATIM)
  add_custom_target(${target}-${name}-header DEPENDS ${folder}/${name}.h)
  add_dependencies(${target} ${target}-${name}-header)

  # Unlike target_link_libraries, properties suit a target that is linked with keywords or without.
  foreach(scope "" INTERFACE_)
    set_property(TARGET ${target} APPEND PROPERTY ${scope}LINK_LIBRARIES Kiln::Runtime)
    set_property(TARGET ${target} APPEND PROPERTY
      ${scope}INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${folder}>)
  endforeach()
endfunction()
