add_kiln_library(KilnSignature
  Signature.cpp

  LINK
  KilnBundle
  KilnTTDialect
  MLIRGPUDialect
  MLIRLLVMDialect
  )

add_kiln_library(KilnAnalysis
  Address/Access.cpp
  Address/AddressAnalysis.cpp
  Address/Box.cpp
  Address/IndexForm.cpp
  Address/LaunchAlgebra.cpp
  Address/Polynomial.cpp
  Channel.cpp
  Combiner.cpp
  Dependence/DataDependence.cpp
  Dependence/Dependence.cpp
  Dependence/IndexMap.cpp
  Dependence/Overlap.cpp
  Dependence/Waiting.cpp

  LINK
  KilnTileDialect
  MLIRArithDialect
  MLIRArithUtils
  MLIRGPUDialect
  MLIRSCFDialect
  )
