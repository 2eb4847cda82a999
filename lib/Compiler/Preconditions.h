//===- Preconditions.h - Assertions that a launch can make ------*- C++ -*-===//
//
// On a GPU a failed assertion costs the process its context, and its mere
// presence makes ptxas run wgmma instructions one by one. The launch has
// neither trouble, so it makes those assertions that it can.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_COMPILER_PRECONDITIONS_H
#define TILE_COMPILER_PRECONDITIONS_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/LaunchRecord.h"

namespace tilejit::compiler {

/// Removes from a specialized kernel, and returns, the assertions that depend
/// on its arguments alone, and that every block makes before it has any effect.
std::vector<runtime::Precondition>
takePreconditions(mlir::tile::KernelOp kernel);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_PRECONDITIONS_H
