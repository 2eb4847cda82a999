//===- CostModel.h - How long a launch takes --------------------*- C++ -*-===//

#ifndef TILE_COMPILER_COSTMODEL_H
#define TILE_COMPILER_COSTMODEL_H

#include "tile/Conversion/TileToTileGPU/Product.h"
#include "tile/Runtime/HostExpr.h"

namespace tilejit::compiler {

/// Roughly the cycles that a launch of a planned kernel takes under `schedule`.
runtime::HostExpr
estimateCycles(mlir::tile::KernelOp kernel,
               llvm::ArrayRef<mlir::tile_gpu::Product> products,
               const mlir::tile_gpu::Schedule &schedule,
               llvm::ArrayRef<runtime::HostExpr> grid);

int64_t countBytes(mlir::Value tile);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_COSTMODEL_H
