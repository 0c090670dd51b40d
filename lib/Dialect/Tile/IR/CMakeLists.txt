add_kiln_library(KilnTileDialect Tile.cpp TileMatrix.cpp LINK KilnLayout KilnSIMTDialect KilnTTDialect)
