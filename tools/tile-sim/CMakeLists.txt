add_executable(tile-sim Arguments.cpp Text.cpp tile-sim.cpp)
target_link_libraries(tile-sim PRIVATE TileHost TileRuntime TileSimulator)
target_compile_definitions(tile-sim PRIVATE
                           TILEJIT_VERSION="${PROJECT_VERSION}")
