//===- InterpretedLaunch.h - A launch, on the interpreter -------*- C++ -*-===//

#ifndef TILE_COMPILER_INTERPRETEDLAUNCH_H
#define TILE_COMPILER_INTERPRETEDLAUNCH_H

#include "tile/Compiler/Compiler.h"
#include "tile/Dialect/Tile/IR/Tile.h"

namespace tilejit::compiler {

/// Refuses the views that a launch of compiled code would, if any block runs.
Status checkMadeViews(mlir::tile::KernelOp original,
                      const runtime::BoundArguments &arguments,
                      const std::optional<Grid> &grid);

/// Runs a specialized kernel. On failure a diagnostic says why.
mlir::LogicalResult interpretLaunch(mlir::tile::KernelOp kernel,
                                    const runtime::BoundArguments &arguments,
                                    const std::optional<Grid> &grid,
                                    const Printer &print);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_INTERPRETEDLAUNCH_H
