kiln_tablegen(VISABase.td
  "VISADialect.h.inc -gen-dialect-decls"
  "VISADialect.cpp.inc -gen-dialect-defs"
  "VISAEnums.h.inc -gen-enum-decls"
  "VISAEnums.cpp.inc -gen-enum-defs"
  "VISATypes.h.inc -gen-typedef-decls"
  "VISATypes.cpp.inc -gen-typedef-defs")
kiln_tablegen(VISAOps.td
  "VISAOps.h.inc -gen-op-decls"
  "VISAOps.cpp.inc -gen-op-defs")
