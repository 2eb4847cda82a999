//===- RotateLoop.h - Part of a loop, one trip later ------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_TRANSFORMS_ROTATELOOP_H
#define TILE_DIALECT_TILEGPU_TRANSFORMS_ROTATELOOP_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// One trip of a rotated loop.
struct Rotation {
  /// All operations of the body but its terminator, in their new order.
  SmallVector<Operation *> order;
  /// Those that work for the previous trip. Others may use what these yield
  /// only through its loop-carried value, and only after them.
  DenseSet<Operation *> late;
};

/// Replaces `loop` by
///
///     if (it makes a trip) {
///       the early operations of the first trip
///       for (the other trips) { `rotation.order` }
///       the late operations of the last trip
///     }
///
/// and returns the new loop. What late operations need of early ones is
/// carried, so it must be numbers and tiles.
scf::ForOp rotateLoop(scf::ForOp loop, const Rotation &rotation);

} // namespace mlir::tile_gpu

#endif // TILE_DIALECT_TILEGPU_TRANSFORMS_ROTATELOOP_H
