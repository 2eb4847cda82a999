tilejit_library(TileAnalysis MLIR
  BlockVariance.cpp
  FactAnalysis.cpp
  KernelInterface.cpp
  MemoryOrder.cpp
  SharedMemory.cpp
  TensorCopies.cpp
  LINK TileGPUDialect)
