# kiln_add_kernels(<target> [NAME <name>] [SOURCES <file>...] [TARGETS <chip>...] [OPTIONS <flag>...]
#                  [SOURCE <file> [TARGETS <chip>...] [OPTIONS <flag>...]]...)
#
# Compiles each source, which is IR or a bundle, whenever it, a flag or the compiler changes.
# <target> can then include <name>.h, and links the kernels and the runtime. A <target> that does
# not exist becomes an interface library, for others to link. <name>, which the header's
# identifiers start with, is by default <target> for such a library, and else <target>_kernels.
# A SOURCE has its own TARGETS in place of the others', and its own OPTIONS after theirs.

# Appends to `bundles` one that is compiled from `source`.
function(_kiln_compile_source source chips options)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source FILENAME file)
  if(chips)
    list(JOIN chips , chips)
    list(PREPEND options --target ${chips})
  endif()
  string(SHA1 digest "${source};${options}")
  string(SUBSTRING ${digest} 0 12 digest)
  set(bundle ${parts}/${digest}.kiln)
  if(bundle IN_LIST bundles)
    return()
  endif()
  add_custom_command(OUTPUT ${bundle}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${parts}
    COMMAND ${compiler} compile ${source} ${options} -o ${bundle}
    DEPENDS ${compiler} ${source}
    COMMENT "Compiling the kernels of ${file}"
    VERBATIM)
  set(bundles ${bundles} ${bundle} PARENT_SCOPE)
endfunction()

# Moves to `taken` the items of the list `words` that come before its first SOURCE.
macro(_kiln_take_group)
  list(FIND words SOURCE end)
  list(SUBLIST words 0 ${end} taken)
  foreach(word IN LISTS taken ITEMS SOURCE)
    list(POP_FRONT words)
  endforeach()
endmacro()

# Sets `data` to the name of a source file for the bundle, in a language that is enabled.
function(_kiln_name_data stem)
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(languages C CXX CUDA HIP)
  set(extensions c cpp cu hip)
  foreach(language extension IN ZIP_LISTS languages extensions)
    if(language IN_LIST enabled AND CMAKE_${language}_COMPILER_LOADED)
      set(data ${stem}.${extension} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "kiln_add_kernels needs one of the languages ${languages} to be enabled")
endfunction()

function(kiln_add_kernels target)
  string(CONCAT usage "usage: kiln_add_kernels(<target> [NAME <name>] [SOURCES <file>...] "
    "[TARGETS <chip>...] [OPTIONS <flag>...] [SOURCE <file> [TARGETS ...] [OPTIONS ...]]...)")
  set(words ${ARGN})
  _kiln_take_group()
  cmake_parse_arguments(ARG "" NAME "SOURCES;TARGETS;OPTIONS" ${taken})
  if(DEFINED ARG_UNPARSED_ARGUMENTS OR (NOT ARG_SOURCES AND NOT words))
    message(FATAL_ERROR "${usage}")
  endif()

  set(name ${target}_kernels)
  if(NOT TARGET ${target})
    add_library(${target} INTERFACE)
    set(name ${target})
  endif()
  if(DEFINED ARG_NAME)
    set(name ${ARG_NAME})
  endif()
  # A cross build names a compiler that runs on the building machine.
  set(compiler Kiln::kiln)
  if(KILN_EXECUTABLE)
    set(compiler ${KILN_EXECUTABLE})
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/kiln-kernels/${target})
  set(parts ${folder}/${name}.parts)

  # These flags are about the whole, and not about each source.
  set(whole "--(emit|plan|prefix)[=;][^;]*")
  string(REGEX MATCHALL "${whole}" header_options "${ARG_OPTIONS}")
  string(REGEX REPLACE "${whole}" "" options "${ARG_OPTIONS}")
  set(bundles)
  foreach(source IN LISTS ARG_SOURCES)
    _kiln_compile_source(${source} "${ARG_TARGETS}" "${options}")
  endforeach()
  while(words)
    _kiln_take_group()
    cmake_parse_arguments(OWN "" SOURCE "TARGETS;OPTIONS" SOURCE ${taken})
    if(DEFINED OWN_UNPARSED_ARGUMENTS OR NOT OWN_SOURCE)
      message(FATAL_ERROR "${usage}")
    endif()
    if(NOT OWN_TARGETS)
      set(OWN_TARGETS ${ARG_TARGETS})
    endif()
    _kiln_compile_source(${OWN_SOURCE} "${OWN_TARGETS}" "${options};${OWN_OPTIONS}")
  endwhile()

  # Files that include the header are compiled again only if its declarations have changed.
  _kiln_name_data(${parts}/${name})
  add_custom_command(OUTPUT ${data} BYPRODUCTS ${folder}/${name}.h
    COMMAND ${compiler} compile ${bundles} ${header_options}
      --emit c -o ${data} --header ${parts}/${name}.h
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${parts}/${name}.h ${folder}
    DEPENDS ${compiler} ${bundles}
    COMMENT "Linking the kernels of ${name}.h"
    VERBATIM)
  set(library ${target}-${name}-bundle)
  add_library(${library} STATIC EXCLUDE_FROM_ALL ${data})
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_dependencies(${target} ${library})

  # A library holds the bundle itself, so that it can be installed alone.
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL INTERFACE_LIBRARY)
    set_property(TARGET ${target} APPEND PROPERTY SOURCES $<TARGET_OBJECTS:${library}>)
  endif()
  # Unlike target_link_libraries, properties suit a target that is linked with keywords or without.
  set_property(TARGET ${target} APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:${library}>)
  foreach(scope "" INTERFACE_)
    set_property(TARGET ${target} APPEND PROPERTY ${scope}LINK_LIBRARIES Kiln::Runtime)
    set_property(TARGET ${target} APPEND PROPERTY
      ${scope}INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${folder}>)
  endforeach()
endfunction()
