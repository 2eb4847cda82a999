//===- KernelInterface.h - What the code and its launch must agree on -----===//

#ifndef TILE_ANALYSIS_KERNELINTERFACE_H
#define TILE_ANALYSIS_KERNELINTERFACE_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Target/Tma.h"

namespace mlir::tile_gpu {

/// The name of the kernel's PTX entry: its own if PTX allows that, and
/// otherwise an escaped form that no other kernel has.
std::string getEntryName(tile::KernelOp kernel);

/// The shared memory that an allocated kernel uses.
int64_t getSharedBytes(tile::KernelOp kernel);

/// The global memory that each physical block needs for its workspaces.
int64_t getWorkspaceBytes(tile::KernelOp kernel);

/// Where `workspace` starts in that memory: a multiple of 256 bytes.
int64_t getWorkspaceOffset(tile::WorkspaceOp workspace);

/// The boxes that fill the buffer of a `tile_gpu.tma_load` or
/// `tile_gpu.tma_store`. For a multicast, they alternate between the blocks.
target::tma::Boxes getBoxes(Operation *copy);

/// A tensor map that the launch builds. Its axes are innermost first.
struct TensorMap {
  /// The map that a `tile_gpu.tma_load` or `tile_gpu.tma_store` goes through.
  static TensorMap of(Operation *copy);

  bool operator==(const TensorMap &) const = default;

  /// A parameter, or a view made from values that the launch knows.
  Value view;
  /// The view's axis for each axis of the map.
  SmallVector<int> axes;
  SmallVector<int64_t> box;
  int64_t swizzleBytes;
};

/// The distinct tensor maps of a kernel, in the order of its parameters.
SmallVector<TensorMap> getTensorMaps(tile::KernelOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_KERNELINTERFACE_H
