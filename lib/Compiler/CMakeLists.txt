add_kiln_library(KilnCompiler
  Bundling.cpp
  Compiler.cpp
  Inputs.cpp
  Kiln.cpp
  LaunchPlans.cpp
  Pipelines.cpp
  Program.cpp
  Registration.cpp
  Request.cpp
  SetTarget.cpp
  Specializations.cpp

  LINK
  KilnAnalysis
  KilnChip
  KilnImport
  KilnPlanner
  KilnTTDialect
  KilnTTTransforms
  KilnSIMTDialect
  KilnSignature
  KilnSupport
  KilnTarget
  KilnTileToGPU
  KilnTileTransforms
  MLIRAffineDialect
  MLIRArithDialect
  MLIRAsmParser
  MLIRControlFlowDialect
  MLIRFuncDialect
  MLIRGPUDialect
  MLIRIndexDialect
  MLIRLLVMDialect
  MLIRMathDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  MLIRTransforms
  MLIRUBDialect
  MLIRVectorDialect
  )

# What a host links, with all that it needs to include Kiln's headers.
add_library(KilnMLIR INTERFACE)
add_library(Kiln::MLIR ALIAS KilnMLIR)
set_target_properties(KilnMLIR PROPERTIES EXPORT_NAME MLIR)
target_link_libraries(KilnMLIR INTERFACE KilnCompiler)
target_compile_features(KilnMLIR INTERFACE cxx_std_20)
target_include_directories(KilnMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>"
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>"
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
