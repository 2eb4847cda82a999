//===- Checks.h - The parts of --tile-verify-schedule -----------*- C++ -*-===//
//
// These checks use none of the code that derives what they check. A mistake has
// to be made twice to reach a GPU.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILEGPU_TRANSFORMS_VERIFY_CHECKS_H
#define TILE_DIALECT_TILEGPU_TRANSFORMS_VERIFY_CHECKS_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// Alignment, overlap and the budget of shared memory.
LogicalResult verifySharedMemory(tile::KernelOp kernel);

/// The same of tensor memory, and that the right warps use it in the right way.
LogicalResult verifyTensorMemory(tile::KernelOp kernel);

/// That each await covers its product, and that every turn is passed on.
LogicalResult verifyOverlap(tile::KernelOp kernel);

/// The arrival and byte counts of `channel`.
LogicalResult verifyCounts(ChannelOp channel);

/// That teams, multicast loads and sums over a cluster cannot hang.
LogicalResult verifySharing(tile::KernelOp kernel);

/// That the roles of `channel`, whose counts are right, stay in step.
LogicalResult verifyPhases(ChannelOp channel);

} // namespace mlir::tile_gpu

#endif // TILE_DIALECT_TILEGPU_TRANSFORMS_VERIFY_CHECKS_H
