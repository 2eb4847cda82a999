//===- DependentLaunch.cpp - Waiting for the previous kernel --------------===//

#include "DependentLaunch.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static bool onlyStartsTensorLoads(RoleOp role) {
  WalkResult result = role.getBody()->walk([](Operation *op) -> WalkResult {
    return success(
        isa<TmaLoadOp, AcquireOp, CommitOp, scf::ForOp, scf::IfOp>(op) ||
        (isMemoryEffectFree(op) &&
         !isa<LoadInvariantOp, tile::InlinePtxOp>(op)));
  });
  return !result.wasInterrupted();
}

/// Finding a block's first tile takes about as long as the wait does. LLVM
/// would sink that work below a wait that stood outside the innermost loop.
static void waitBeforeFirstLoad(RoleOp role, Prologue &prologue) {
  role.walk([&](Block *block) {
    auto loads = block->getOps<TmaLoadOp>();
    if (loads.empty())
      return;
    OpBuilder builder(*loads.begin());
    Emitter emit(builder, role);
    Value hasWaited = prologue.getCounter(emit, role, 0);
    emit.when(
        emit.equal(emit.create<LLVM::LoadOp>(builder.getI32Type(), hasWaited),
                   0),
        [&] {
          emit.create<NVVM::GriddepcontrolOp>(NVVM::GridDepActionKind::wait);
        });
    emit.create<LLVM::StoreOp>(emit.i32(1), hasWaited);
  });
}

void tile_gpu::awaitPreviousKernel(tile::KernelOp kernel, Prologue &prologue) {
  for (auto [index, role] : llvm::enumerate(kernel.getOps<RoleOp>())) {
    // Some warp must wait in any case, or this kernel could end before that
    // one.
    if (index != 0 && onlyStartsTensorLoads(role)) {
      waitBeforeFirstLoad(role, prologue);
      continue;
    }
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), role.getBody());
    NVVM::GriddepcontrolOp::create(builder, NVVM::GridDepActionKind::wait);
    NVVM::GriddepcontrolOp::create(builder,
                                   NVVM::GridDepActionKind::launch_dependents);
  }
}
