add_kiln_unittest(BundleTests NO_MLIR
  BundleTest.cpp
  ExprTest.cpp
  FamilyTest.cpp
  FilesTest.cpp
  LaunchPlanTest.cpp
  LINK KilnBundle)
