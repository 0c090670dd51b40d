kiln_tablegen(Tile.td
  "TileDialect.h.inc -gen-dialect-decls -dialect=tile"
  "TileDialect.cpp.inc -gen-dialect-defs -dialect=tile"
  "TileAttrs.h.inc -gen-attrdef-decls -attrdefs-dialect=tile"
  "TileAttrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=tile"
  "TileTypes.h.inc -gen-typedef-decls -typedefs-dialect=tile"
  "TileTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=tile"
  "TileOps.h.inc -gen-op-decls"
  "TileOps.cpp.inc -gen-op-defs")
kiln_tablegen(TileEnums.td
  "TileEnums.h.inc -gen-enum-decls"
  "TileEnums.cpp.inc -gen-enum-defs")
