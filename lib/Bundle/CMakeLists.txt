add_kiln_library(KilnBundle NO_MLIR
  Bundle.cpp
  BundleFile.cpp
  DType.cpp
  Expr.cpp
  ExprSyntax.cpp
  Files.cpp
  Header.cpp
  Inspect.cpp
  JSON.cpp
  LaunchPlan.cpp
  Manifest.cpp
  TensorMap.cpp
  LINK KilnChip KilnProcess)
