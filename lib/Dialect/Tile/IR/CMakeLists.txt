add_kiln_library(KilnTileDialect
  Plan.cpp
  Tile.cpp
  TileMatrix.cpp
  TileTensorMemory.cpp

  LINK
  KilnLayout
  KilnSIMTDialect
  KilnTTDialect
  )
