# Launches compiled kernels. Links neither LLVM nor, until it runs, CUDA.
find_package(nlohmann_json 3.11 REQUIRED CONFIG)

tilejit_library(TileRuntime
  ArrayArguments.cpp
  BoundArguments.cpp
  Candidate.cpp
  Container.cpp
  CurrentGPU.cpp
  Driver.cpp
  ExportFile.cpp
  Facts.cpp
  GPUKernel.cpp
  HostExpr.cpp
  LaunchPlan.cpp
  LaunchRecordJSON.cpp
  PendingLaunch.cpp
  Signature.cpp
  Timing.cpp
  VariantCache.cpp
  LINK ${CMAKE_DL_LIBS})
target_link_libraries(TileRuntime PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(TileRuntime SYSTEM PUBLIC
                           "${TILEJIT_CUDA_INCLUDE_DIR}")
