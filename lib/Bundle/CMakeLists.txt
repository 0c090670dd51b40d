add_kiln_library(KilnBundle NO_MLIR
  Bundle.cpp
  BundleReader.cpp
  BundleWriter.cpp
  Choice.cpp
  DType.cpp
  Editing.cpp
  Expr.cpp
  ExprSyntax.cpp
  Family.cpp
  Files.cpp
  Header.cpp
  Inspect.cpp
  JSON.cpp
  LaunchPlan.cpp
  Launchers.cpp
  Manifest.cpp
  ObjectFile.cpp
  TensorMap.cpp
  # With zstd's archive, the runtime needs no library but the system's.
  LINK zstd::libzstd_static KilnChip KilnProcess)
