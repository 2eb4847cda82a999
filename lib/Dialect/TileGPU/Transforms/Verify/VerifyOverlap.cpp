//===- VerifyOverlap.cpp - Partial waits, and turns -----------------------===//

#include "Checks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static LogicalResult verifyAwait(AwaitOp await) {
  int64_t newer = 0;
  for (Operation *op = await->getPrevNode();
       op && op != await.getPending().getDefiningOp(); op = op->getPrevNode())
    if (auto mma = dyn_cast<MmaOp>(op); mma && mma.isAsync())
      ++newer;
  if (await.getKeep() > newer)
    return await.emitOpError()
           << "keeps " << await.getKeep() << " products running, but only "
           << newer << " started after its own";
  return success();
}

/// Whether a warpgroup that has the turn might wait, at or after `op`, for
/// another one that has yet to get it.
static bool needsOtherWarpgroups(Operation *op) {
  return op->getNumRegions() != 0 ||
         isa<BarrierOp, TakeTurnOp, AcquireOp, CommitOp, ReleaseOp>(op);
}

static LogicalResult verifyTurn(TakeTurnOp take) {
  Operation *op = take->getNextNode();
  for (; op && !isa<PassTurnOp>(op); op = op->getNextNode())
    if (needsOtherWarpgroups(op))
      return op->emitOpError("cannot be part of a turn, since the other "
                             "warpgroups wait until that is passed on");
  if (!op)
    return take.emitOpError("needs a 'tile_gpu.pass_turn' later in its block");
  return success();
}

static LogicalResult verifyPass(PassTurnOp pass) {
  Operation *op = pass->getPrevNode();
  while (op && !isa<TakeTurnOp, PassTurnOp>(op))
    op = op->getPrevNode();
  if (!isa_and_present<TakeTurnOp>(op))
    return pass.emitOpError("passes on a turn that its block has not taken");
  return success();
}

static LogicalResult verifyTurnBarriers(tile::KernelOp kernel) {
  SmallVector<RoleOp> roles(kernel.getOps<RoleOp>());
  SmallVector<RoleOp> takers =
      llvm::filter_to_vector(roles, containsOp<TakeTurnOp>);
  if (takers.empty())
    return success();
  RoleOp role = takers.back();
  if (takers.size() > 1)
    return emitError(role.getLoc(), "only one role can take turns");
  if (role.getTeams() > 1)
    return emitError(role.getLoc(), "a role with teams cannot take turns");
  int64_t groups = role.getWarps() / target::warpsPerWarpgroup;
  int64_t spare = target::numNamedBarriers - 1 - std::ssize(roles);
  if (role.getWarps() % target::warpsPerWarpgroup != 0 || groups < 2 ||
      groups > spare)
    return emitError(role.getLoc())
           << "role '" << role.getName() << "' has " << role.getWarps()
           << " warps, but turns need 2 to " << spare << " whole warpgroups";
  return success();
}

LogicalResult tile_gpu::verifyOverlap(tile::KernelOp kernel) {
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (isa<TakeTurnOp, PassTurnOp>(op) && !op->getParentOfType<RoleOp>())
      return LogicalResult(op->emitOpError("must be in a role"));
    if (auto await = dyn_cast<AwaitOp>(op))
      return verifyAwait(await);
    if (auto take = dyn_cast<TakeTurnOp>(op))
      return verifyTurn(take);
    if (auto pass = dyn_cast<PassTurnOp>(op))
      return verifyPass(pass);
    return success();
  });
  return result.wasInterrupted() ? failure() : verifyTurnBarriers(kernel);
}
