find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_kiln_tool(kiln-opencl NO_MLIR kiln-opencl.cpp LINK KilnRuntime OpenCL::OpenCL)
endif()
