add_kiln_library(KilnLayout NO_MLIR
  Conversion.cpp
  Distribution.cpp
  IndexBits.cpp
  Layout.cpp
  Swizzle.cpp

  LINK
  LLVMSupport
  )
