//===- ForeignLaunch.h - Compiling for a foreign launcher -------*- C++ -*-===//

#ifndef TILE_COMPILER_FOREIGNLAUNCH_H
#define TILE_COMPILER_FOREIGNLAUNCH_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/LaunchRecord.h"

namespace tilejit::compiler {

/// Gives every `launcher.` setting its default.
void resetLauncherFields(mlir::tile::KernelOp kernel);

/// Applies a setting whose name begins with "launcher.".
mlir::LogicalResult setLauncherField(mlir::tile::KernelOp kernel,
                                     llvm::StringRef name, int64_t value);

/// If the kernel's launcher is foreign, rules out the schedules that need ours.
mlir::LogicalResult adaptToLauncher(mlir::tile::KernelOp kernel);

/// If the launcher is foreign, refuses a lowered kernel that needs more than it
/// gives, and makes `record` say what it must do.
mlir::LogicalResult describeForLauncher(mlir::tile::KernelOp kernel,
                                        runtime::LaunchRecord &record);

} // namespace tilejit::compiler

#endif // TILE_COMPILER_FOREIGNLAUNCH_H
