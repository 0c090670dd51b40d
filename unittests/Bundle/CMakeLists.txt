add_kiln_unittest(BundleTests NO_MLIR
  BundleTest.cpp
  ExprTest.cpp
  FilesTest.cpp
  LaunchPlanTest.cpp
  LINK KilnBundle)
