target_sources(KilnTileTransforms PRIVATE
  AllowFusion.cpp
  IsolateAxes.cpp
  RecognizeExtremes.cpp
  Simplify.cpp
  SimplifyIndices.cpp
  UnwrapIndices.cpp
  )
