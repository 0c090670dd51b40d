kiln_tablegen(SIMTBase.td
  "SIMTDialect.h.inc -gen-dialect-decls"
  "SIMTDialect.cpp.inc -gen-dialect-defs"
  "SIMTEnums.h.inc -gen-enum-decls"
  "SIMTEnums.cpp.inc -gen-enum-defs"
  "SIMTAttrs.h.inc -gen-attrdef-decls"
  "SIMTAttrs.cpp.inc -gen-attrdef-defs")
kiln_tablegen(SIMTOps.td
  "SIMTOps.h.inc -gen-op-decls"
  "SIMTOps.cpp.inc -gen-op-defs")
