add_kiln_library(KilnLaunch NO_MLIR
  Buffer.cpp
  BufferValues.cpp
  Check.cpp
  Launch.cpp
  LaunchFile.cpp
  Npy.cpp
  Numbers.cpp
  Specializations.cpp
  LINK KilnBundle)
