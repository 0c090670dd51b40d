target_sources(KilnTileTransforms PRIVATE
  AllowFusion.cpp
  ConvertSmallIntegers.cpp
  FlushSmallTerms.cpp
  FoldBounds.cpp
  ForwardLoads.cpp
  IsolateAxes.cpp
  NestFlattenedLoops.cpp
  PredicateLoads.cpp
  RecognizeExtremes.cpp
  ScalarizePages.cpp
  Simplify.cpp
  SimplifyIndices.cpp
  StepCountedLoops.cpp
  UnwrapIndices.cpp
  UpliftWhileLoops.cpp
  WidenAccumulators.cpp
  )
