# The runtimes themselves are tested through kiln-launch, in test/Runtime.
find_path(KILN_CUDA_INCLUDE_DIR cuda.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(KILN_CUDA_INCLUDE_DIR)
  add_kiln_unittest(RuntimeTests NO_MLIR CUDADriverAPITest.cpp)
  target_include_directories(RuntimeTests SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
endif()
