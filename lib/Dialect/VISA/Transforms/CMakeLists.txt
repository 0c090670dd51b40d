add_kiln_library(KilnVISATransforms
  Coalesce.cpp
  EraseDeadCode.cpp
  Liveness.cpp
  LINK
  KilnVISADialect
  MLIRPass
  )
