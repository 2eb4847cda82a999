//===- Describe.h - Between a kernel's IR and the runtime's records -------===//

#ifndef TILE_COMPILER_DESCRIBE_H
#define TILE_COMPILER_DESCRIBE_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/LaunchRecord.h"

namespace tilejit::compiler {

runtime::Signature describeSignature(mlir::tile::KernelOp kernel);

/// The positions of the views and pointers that the kernel may read.
std::vector<unsigned> findReadParams(mlir::tile::KernelOp kernel);

/// The line of `op` in the source, or 0.
unsigned getLine(mlir::Operation *op);

/// The views that every block of a specialized kernel makes, as far as a launch
/// can compute them.
std::vector<runtime::MadeView> describeMadeViews(mlir::tile::KernelOp kernel);

/// Replaces the facts of each parameter, and each stride that is known to be 1
/// by that constant.
void applyFacts(mlir::tile::KernelOp kernel,
                llvm::ArrayRef<runtime::ParamFacts> facts);

/// Fills in what `record` takes from a kernel in its final `tile_gpu` form.
mlir::LogicalResult describeLaunch(mlir::tile::KernelOp kernel,
                                   runtime::LaunchRecord &record);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_DESCRIBE_H
