# In a folder of its own, which a test can put on LD_LIBRARY_PATH.
add_library(StandInDriver SHARED StandInDriver.cpp StandInLibraries.cpp)
target_link_libraries(StandInDriver PRIVATE TileSimulator)
target_include_directories(StandInDriver SYSTEM PUBLIC
                           "${TILEJIT_CUDA_INCLUDE_DIR}")
target_include_directories(StandInDriver PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
# An old-style RPATH wins over a real driver on LD_LIBRARY_PATH.
target_link_options(StandInDriver INTERFACE LINKER:--disable-new-dtags)
set_target_properties(StandInDriver PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/stand-in-driver")

tilejit_unit_test(RuntimeTests
  ArrayArgumentsTest.cpp
  BoundArgumentsTest.cpp
  CandidateTest.cpp
  ContainerTest.cpp
  FactsTest.cpp
  GPUKernelTest.cpp
  HostExprTest.cpp
  LaunchRecordTest.cpp
  PointerTest.cpp
  LINK StandInDriver TileRuntime TileSimulator)
