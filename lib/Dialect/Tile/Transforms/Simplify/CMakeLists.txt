target_sources(KilnTileTransforms PRIVATE
  RecognizeExtremes.cpp
  Simplify.cpp
  SimplifyIndices.cpp
  )
