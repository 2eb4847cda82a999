//===- Launcher.h - Kernels that someone else's code launches ---*- C++ -*-===//
//
// A foreign launcher knows nothing of launch records. It passes one value per
// parameter of the kernel, then perhaps tensor maps, and starts the logical
// grid as the hardware's own, in three dimensions.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILEGPU_IR_LAUNCHER_H
#define TILE_DIALECT_TILEGPU_IR_LAUNCHER_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// On a kernel that a foreign launcher starts.
inline constexpr llvm::StringLiteral foreignAttrName = "launcher.foreign";
/// On such a kernel, if its launcher gives it no dynamic shared memory.
inline constexpr llvm::StringLiteral staticSharedAttrName =
    "launcher.static_shared";
/// On any kernel whose launch may overlap the end of the kernel before it.
inline constexpr llvm::StringLiteral overlapAttrName = "launcher.overlap";
/// On a `tile_gpu.physical_id` of a foreign launch: an axis of the grid.
inline constexpr llvm::StringLiteral gridAxisAttrName = "launcher.axis";

inline bool hasForeignLauncher(Operation *op) {
  return getKernel(op)->hasAttr(foreignAttrName);
}

} // namespace mlir::tile_gpu

#endif // TILE_DIALECT_TILEGPU_IR_LAUNCHER_H
