# What `cmake --install` and `cpack` deliver, in three components: `runtime` launches kernels,
# `compiler` makes them, and `mlir` is the C++ library. The result may be moved anywhere.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)
set(staging ${PROJECT_BINARY_DIR}/package-files)

install(TARGETS kiln-runtime kiln-launch EXPORT KilnTargets COMPONENT runtime)
install(FILES include/kiln-c/Runtime.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kiln-c COMPONENT runtime)
install(FILES LICENSE README.md TYPE DOC COMPONENT runtime)

file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kiln-runtime.pc.in ${staging}/kiln-runtime.pc @ONLY)
install(FILES ${staging}/kiln-runtime.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT runtime)

install(TARGETS kiln EXPORT KilnTargets COMPONENT compiler)
if(KILN_BUILD_C_COMPILER)
  install(TARGETS kiln-compiler EXPORT KilnTargets COMPONENT compiler)
  install(FILES include/kiln-c/Compiler.h
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kiln-c COMPONENT compiler)
endif()
install(DIRECTORY docs examples ${PROJECT_BINARY_DIR}/reference TYPE DOC COMPONENT compiler PATTERN __pycache__ EXCLUDE)

configure_package_config_file(cmake/KilnConfig.cmake.in ${staging}/KilnConfig.cmake
  INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${staging}/KilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${staging}/KilnConfig.cmake ${staging}/KilnConfigVersion.cmake cmake/KilnAddKernels.cmake
  DESTINATION ${package_folder} COMPONENT compiler)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION ${package_folder} COMPONENT compiler)

get_property(libraries GLOBAL PROPERTY KILN_LIBRARIES)
install(TARGETS KilnMLIR ${libraries} EXPORT KilnMLIRTargets COMPONENT mlir)
install(TARGETS kiln-opt COMPONENT mlir)
install(DIRECTORY include/kiln ${PROJECT_BINARY_DIR}/include/kiln TYPE INCLUDE COMPONENT mlir
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
install(FILES cmake/KilnDependencies.cmake DESTINATION ${package_folder} COMPONENT mlir)
install(EXPORT KilnMLIRTargets NAMESPACE Kiln:: DESTINATION ${package_folder} COMPONENT mlir)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_CONTACT "The Kiln project")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)

# The component `python` is for the wheel alone.
set(CPACK_COMPONENTS_ALL runtime compiler mlir)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME kiln-runtime)
set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME kiln)
set(CPACK_DEBIAN_MLIR_PACKAGE_NAME libkiln-mlir-dev)
# Each vendor's tools are needed only for its own chips.
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_COMPILER_PACKAGE_RECOMMENDS "lld-${llvm}, rocm-device-libs, intel-opencl-icd")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS "cuda-nvcc-13-0 | nvidia-cuda-toolkit")
set(CPACK_DEBIAN_MLIR_PACKAGE_DEPENDS
  "libmlir-${llvm}-dev, mlir-${llvm}-tools, llvm-${llvm}-dev, libpolly-${llvm}-dev, libzstd-dev, zlib1g-dev")

include(CPack)
cpack_add_component(runtime DESCRIPTION "The C library and the tool that launch compiled kernels.")
cpack_add_component(compiler DEPENDS runtime
  DESCRIPTION "The compiler, its C library, the CMake package and the manual.")
cpack_add_component(mlir DEPENDS compiler
  DESCRIPTION "The compiler as a C++ library for MLIR hosts, and kiln-opt.")
