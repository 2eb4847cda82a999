//===- SplitK.h - The trips of a sum, shared by a cluster -------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_SPLITK_H
#define TILE_CONVERSION_TILETOTILEGPU_SPLITK_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// Gives each of `numBlocks` blocks every `numBlocks`-th trip of `loop`, and
/// leaves what follows to the first. `findSplitKObstacle` must have found none.
void splitTrips(scf::ForOp loop, int64_t numBlocks);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_SPLITK_H
