//===- Passes.h - Passes over the tile dialect ------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_TRANSFORMS_PASSES_H
#define TILE_DIALECT_TILE_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::tile {

class KernelOp;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Tile/Transforms/TilePasses.h.inc"

/// Refuses a name that the kernel lacks, and a value that is not positive.
LogicalResult checkConstants(KernelOp kernel,
                             const llvm::StringMap<int64_t> &values);

/// Binds the kernel's constants to `values`, or else to their defaults, and
/// makes every type static. On success the kernel passes `verifySupported`; on
/// failure a diagnostic says why and the kernel is unchanged.
LogicalResult specialize(KernelOp kernel,
                         const llvm::StringMap<int64_t> &values);

/// Does the work of `--tile-unpack-views`. On failure a diagnostic says why,
/// and the kernel is of no further use.
LogicalResult unpackViews(KernelOp kernel);

/// Folds integer arithmetic, and removes repeated and unused operations. Unlike
/// upstream's canonicalizer, it changes no result.
void simplify(KernelOp kernel);

/// Checks that a valid kernel is specialized and uses only the operations and
/// types of the language, within its limits.
LogicalResult verifySupported(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_TRANSFORMS_PASSES_H
