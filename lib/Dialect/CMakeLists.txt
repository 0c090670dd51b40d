add_subdirectory(TT)
add_subdirectory(Tile)
add_subdirectory(SIMT)
add_subdirectory(VISA)
