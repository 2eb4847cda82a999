//===- TakeTurns.cpp - Warpgroups that start their products in turn -------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_TAKETURNSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// Makes a turn of the products from the one that `await` is for to the last
/// one before it, unless warpgroups might need each other on the way.
static void formTurn(AwaitOp await) {
  auto first = await.getPending().getDefiningOp<MmaOp>();
  if (!first || await.getKeep() == 0)
    return;
  Operation *last = first;
  for (Operation *op = first; op != await; op = op->getNextNode()) {
    if (!isa<MmaOp, BeginOp, WaitOp>(op) &&
        (!isPure(op) || op->getNumRegions() != 0))
      return;
    if (isa<MmaOp>(op))
      last = op;
  }
  OpBuilder builder(first);
  TakeTurnOp::create(builder, first.getLoc());
  builder.setInsertionPointAfter(last);
  PassTurnOp::create(builder, last->getLoc());
}

namespace {
struct TakeTurnsPass : tile_gpu::impl::TakeTurnsPassBase<TakeTurnsPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    std::optional<int64_t> forced = Schedule::of(kernel).turns;
    SmallVector<RoleOp> roles(kernel.getOps<RoleOp>());
    for (RoleOp role : roles) {
      int64_t groups = role.getWarps() / target::warpsPerWarpgroup;
      // Two warpgroups fall out of step by themselves, which costs no barrier.
      bool isWanted = forced ? forced == 1 : groups > 2;
      if (isWanted && groups > 1 && role.getTeams() == 1 &&
          role.getWarps() % target::warpsPerWarpgroup == 0 &&
          std::ssize(roles) + groups < target::numNamedBarriers &&
          !containsOp<TakeTurnOp>(kernel))
        role.walk(formTurn);
    }
  }
};
} // namespace
