tilejit_library(TileLayout
  Digits.cpp Exchange.cpp RegisterLayout.cpp SharedLayout.cpp Shuffle.cpp)
