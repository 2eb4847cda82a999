tilejit_unit_test(VariantTests
  CacheTest.cpp
  StandInCompiler.cpp
  TuningTest.cpp
  VariantTest.cpp
  LINK StandInDriver TileAPI)
target_include_directories(VariantTests PRIVATE "${PROJECT_SOURCE_DIR}/lib")
# CacheTest.cpp makes the disk fail.
target_link_options(VariantTests PRIVATE LINKER:--wrap=open,--wrap=write)

tilejit_unit_test(LibraryTests CycleTest.cpp ExportTest.cpp LibraryTest.cpp
                  LINK StandInDriver tilejit tilejit-runtime)
target_compile_definitions(LibraryTests PRIVATE
  VERSION_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/scale-version-1.tjx")

tilejit_unit_test(ThreadTests ThreadTest.cpp
                  LINK StandInDriver tilejit tilejit-runtime)
target_compile_definitions(ThreadTests PRIVATE
  GEMM_FILE="${PROJECT_SOURCE_DIR}/examples/gemm.mlir")

add_executable(run-exported RunExported.cpp)
target_link_libraries(run-exported PRIVATE tilejit-runtime ${CMAKE_DL_LIBS})
target_include_directories(run-exported SYSTEM PRIVATE
                           "${TILEJIT_CUDA_INCLUDE_DIR}")
