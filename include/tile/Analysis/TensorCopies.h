//===- TensorCopies.h - When the copy engine can address a tile -*- C++ -*-===//

#ifndef TILE_ANALYSIS_TENSORCOPIES_H
#define TILE_ANALYSIS_TENSORCOPIES_H

#include "tile/Analysis/FactAnalysis.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// Says why a tensor map cannot describe `access`, which is part of `op`.
/// The reason completes the sentence "the copy engine is not used because".
std::optional<std::string>
findTensorMapObstacle(Operation *op, const tile::Access &access,
                      const tile::FactAnalysis &facts);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_TENSORCOPIES_H
