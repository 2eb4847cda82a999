//===- DependentLaunch.h - Waiting for the previous kernel ------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_DEPENDENTLAUNCH_H
#define TILE_CONVERSION_TILEGPUTOLLVM_DEPENDENTLAUNCH_H

#include "Lowering.h"

namespace mlir::tile_gpu {

/// Makes each role wait for the previous kernel before it touches global
/// memory. The next kernel is released after such a wait, and so never runs
/// beside any but this one.
void awaitPreviousKernel(tile::KernelOp kernel, Prologue &prologue);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_DEPENDENTLAUNCH_H
