//===- Sharing.h - When teams and blocks can share work ---------*- C++ -*-===//
//
// Each function says why a kernel, whose products are `products`, cannot have
// one field of the schedule. The planner and the cost model ask the same ones.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_SHARING_H
#define TILE_CONVERSION_TILETOTILEGPU_SHARING_H

#include "tile/Conversion/TileToTileGPU/Product.h"

namespace mlir::tile_gpu {

std::optional<StringRef> findTeamObstacle(tile::KernelOp kernel,
                                          ArrayRef<Product> products);
std::optional<StringRef> findMulticastObstacle(tile::KernelOp kernel,
                                               ArrayRef<Product> products);
std::optional<StringRef> findSplitKObstacle(tile::KernelOp kernel,
                                            ArrayRef<Product> products);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_SHARING_H
