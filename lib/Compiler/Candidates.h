//===- Candidates.h - The schedules that a launch chooses among -*- C++ -*-===//

#ifndef TILE_COMPILER_CANDIDATES_H
#define TILE_COMPILER_CANDIDATES_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/CodeSource.h"

namespace tilejit::compiler {

/// The schedules that are worth a launch's attention for a specialized kernel,
/// as the settings that lead to them, each with the cycles that it takes. The
/// first has no settings. Splits the kernel as needed, and plans it.
mlir::FailureOr<std::vector<runtime::Candidate>>
estimateSchedules(mlir::tile::KernelOp kernel);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_CANDIDATES_H
