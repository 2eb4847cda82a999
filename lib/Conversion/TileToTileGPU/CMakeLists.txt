tilejit_library(TileToTileGPU MLIR
  FormBlockLoop.cpp
  GatherChannels.cpp
  InvariantLoads.cpp
  LegalizeScaleLayout.cpp
  LoadChannels.cpp
  Operand.cpp
  PairBlocks.cpp
  PlanSchedule.cpp
  Product.cpp
  ProductPlan.cpp
  Runs.cpp
  Scheduler.cpp
  SelectMma.cpp
  Sharing.cpp
  Slice.cpp
  SpecializeWarps.cpp
  SplitK.cpp
  Teams.cpp
  TensorChannels.cpp
  LINK MLIRAsmParser MLIRTransforms TileAnalysis TileTransforms)
