//===- BlockVariance.h - What differs between blocks ------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_BLOCKVARIANCE_H
#define TILE_ANALYSIS_BLOCKVARIANCE_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// The values that may differ between two blocks. It errs towards differing,
/// but does not follow values through memory.
class BlockVariance {
public:
  /// Between blocks in which only the results of `isSource` operations differ.
  BlockVariance(tile::KernelOp kernel,
                function_ref<bool(Operation *)> isSource);

  /// Between logical blocks that differ only along `axis` of the grid.
  static BlockVariance alongAxis(tile::KernelOp kernel, int64_t axis);

  bool varies(ValueRange some) const;
  /// Whether both blocks run `op` equally often.
  bool hasSameControl(Operation *op) const;
  /// And with the same operands.
  bool runsAlike(Operation *op) const {
    return !varies(op->getOperands()) && hasSameControl(op);
  }

private:
  DenseSet<Value> values;
};

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_BLOCKVARIANCE_H
