kiln_tablegen(NVGPUOps.td
  "NVGPUOps.h.inc -gen-op-decls"
  "NVGPUOps.cpp.inc -gen-op-defs")
