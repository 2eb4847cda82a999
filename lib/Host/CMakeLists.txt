tilejit_library(TileHost
  Argument.cpp
  Array.cpp
  Element.cpp
  Generate.cpp
  Npy.cpp
  OutputFile.cpp
  Saves.cpp
  LINK TileRuntime)
