kiln_tablegen(TTDialect.td
  "TTDialect.h.inc -gen-dialect-decls"
  "TTDialect.cpp.inc -gen-dialect-defs")
kiln_tablegen(TTEnums.td
  "TTEnums.h.inc -gen-enum-decls"
  "TTEnums.cpp.inc -gen-enum-defs")
kiln_tablegen(TTInterfaces.td
  "TTInterfaces.h.inc -gen-op-interface-decls"
  "TTInterfaces.cpp.inc -gen-op-interface-defs")
kiln_tablegen(TTTypes.td
  "TTTypes.h.inc -gen-typedef-decls"
  "TTTypes.cpp.inc -gen-typedef-defs")
kiln_tablegen(TTOps.td
  "TTOps.h.inc -gen-op-decls"
  "TTOps.cpp.inc -gen-op-defs")
