tilejit_library(TileGPUTransforms MLIR
  AllocateTmem.cpp
  AssignLayouts.cpp
  DeriveBarrierCounts.cpp
  FitStages.cpp
  InsertFences.cpp
  LayoutSolver.cpp
  LegalizeAccumulatorStore.cpp
  OrderBlocks.cpp
  OverlapProducts.cpp
  PipelineLoops.cpp
  PlanSharedMemory.cpp
  RotateLoop.cpp
  SkipMasks.cpp
  TakeTurns.cpp
  Verify/VerifyCounts.cpp
  Verify/VerifyOverlap.cpp
  Verify/VerifyPhases.cpp
  Verify/VerifySchedule.cpp
  Verify/VerifySharedMemory.cpp
  Verify/VerifySharing.cpp
  Verify/VerifyTensorMemory.cpp
  LINK MLIRPass TileAnalysis)
