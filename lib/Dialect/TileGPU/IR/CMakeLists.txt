tilejit_library(TileGPUDialect MLIR
  CopyOps.cpp
  MmaOp.cpp
  TileGPUAttrs.cpp
  TileGPUDialect.cpp
  TileGPUOps.cpp
  LINK TileDialect TileTarget)
