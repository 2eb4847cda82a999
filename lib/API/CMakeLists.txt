# tilejit_shared_library(<name> <version script> <source>...)
function(tilejit_shared_library name exports)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} INTERFACE
                             "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  cmake_path(ABSOLUTE_PATH exports)
  # The disk cache tells builds apart by their build id.
  target_link_options(${name} PRIVATE
    "LINKER:--version-script=${exports}"
    LINKER:--build-id
    LINKER:--exclude-libs,ALL
    LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS "${exports}")
endfunction()

# The objects are a target of their own so that tests can link them to a
# stand-in compiler.
add_library(TileAPI OBJECT
  Autotuner.cpp
  BuildId.cpp
  CachingCompiler.cpp
  Contest.cpp
  DiskCache.cpp
  Exporter.cpp
  Kernel.cpp
  Parallel.cpp
  Program.cpp
  SimulatedKernel.cpp
  Snapshot.cpp)
target_link_libraries(TileAPI PUBLIC TileRuntime TileSimulator TileTarget
                                     LLVMSupport)

tilejit_shared_library(tilejit Exports.map $<TARGET_OBJECTS:TileBuilder>)
target_link_libraries(tilejit PRIVATE TileAPI TileCompiler MLIRBytecodeWriter)

tilejit_shared_library(tilejit-runtime RuntimeExports.map ExportedKernel.cpp)
target_link_libraries(tilejit-runtime PRIVATE TileRuntime)
