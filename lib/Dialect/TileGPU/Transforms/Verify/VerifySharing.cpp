//===- VerifySharing.cpp - Teams, and the blocks of a cluster -------------===//

#include "Checks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

//===----------------------------------------------------------------------===//
// Teams
//===----------------------------------------------------------------------===//

namespace {
enum class Baton : uint8_t { Awaited, Held, HandedOver };
} // namespace

/// Follows `block` from `state` on. All paths must agree.
static FailureOr<Baton> followBaton(Block &block, Baton state) {
  for (Operation &op : block) {
    if (isa<TakeOverOp, HandOverOp, WaitOp>(op) &&
        state != (isa<TakeOverOp>(op) ? Baton::Awaited : Baton::Held))
      return op.emitOpError("is out of order: a team takes over, waits for "
                            "slots, and hands over");
    if (isa<TakeOverOp, HandOverOp>(op))
      state = isa<TakeOverOp>(op) ? Baton::Held : Baton::HandedOver;
    SmallVector<Baton> ends;
    if (!isa<scf::IfOp>(op))
      ends.push_back(state);
    for (Region &region : op.getRegions()) {
      FailureOr<Baton> end =
          region.empty() ? state : followBaton(region.front(), state);
      if (failed(end))
        return failure();
      ends.push_back(end.value_or(state));
    }
    if (!llvm::all_equal(ends))
      return op.emitOpError("takes or hands over on some of its paths only");
    state = ends.front();
  }
  return state;
}

static LogicalResult verifyTeams(RoleOp role) {
  auto refuse = [&] {
    return emitError(role.getLoc())
           << "role '" << role.getName() << "' has teams, so it ";
  };
  tile::KernelOp kernel = getKernel(role);
  if (role.getTeams() != 2 || role != *kernel.getOps<RoleOp>().begin() ||
      std::cmp_greater_equal(llvm::range_size(kernel.getOps<RoleOp>()),
                             target::numNamedBarriers - 1))
    return refuse() << "must have 2, and be the first of at most "
                    << target::numNamedBarriers - 2 << " roles";
  if (containsOp<AllocOp>(role) || containsOp<tile::WorkspaceOp>(kernel))
    return refuse() << "cannot have scratch memory, through which its threads "
                       "would exchange tiles; set schedule.teams=1";
  if (containsOp<AcquireOp, TakeTurnOp, TmemLoadOp>(role))
    return refuse()
           << "cannot fill a channel, take turns or read tensor memory";

  scf::ForOp loop;
  for (Operation &op : role.getOps()) {
    if (!loop && op.hasAttr(blockLoopAttrName))
      loop = dyn_cast<scf::ForOp>(op);
    if (&op != loop && !isMemoryEffectFree(&op))
      return refuse() << "can do nothing outside its block loop";
  }
  auto isOnlyForLoop = [&](Operation *op) {
    return op && op->hasOneUse() && role->isAncestor(op);
  };
  int64_t numTakes = 0;
  role.walk([&](TakeOverOp) { ++numTakes; });
  if (!loop ||
      !isOnlyForLoop(loop.getLowerBound().getDefiningOp<PhysicalIdOp>()) ||
      !isOnlyForLoop(loop.getStep().getDefiningOp<PhysicalCountOp>()) ||
      loop.getNumResults() != 0 || numTakes != 1)
    return refuse()
           << "needs a persistent block loop that takes over in one place";
  FailureOr<Baton> end = followBaton(*loop.getBody(), Baton::Awaited);
  if (succeeded(end) && end != Baton::HandedOver)
    return refuse() << "must hand over in every trip";
  return end;
}

//===----------------------------------------------------------------------===//
// Clusters
//===----------------------------------------------------------------------===//

/// Whether the blocks of a cluster run `op` equally often, and with the same
/// `operands`: all of them, or each two whose ranks differ only in `bit`. It
/// errs towards no.
static bool isSameInCluster(Operation *op, ValueRange operands,
                            std::optional<int64_t> bit = std::nullopt) {
  SetVector<Value> needed(operands.begin(), operands.end());
  auto needControl = [&](Operation *inner) {
    for (Operation *outer = inner->getParentOp();
         !isa<RoleOp, tile::KernelOp>(outer); outer = outer->getParentOp()) {
      if (!isa<scf::ForOp, scf::IfOp>(outer))
        return false;
      needed.insert_range(
          outer->getOperands().take_front(isa<scf::ForOp>(outer) ? 3 : 1));
    }
    return true;
  };
  if (!needControl(op))
    return false;
  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Operation *owner = argument.getOwner()->getParentOp();
      if (auto loop = dyn_cast<scf::ForOp>(owner);
          loop && value != loop.getInductionVar())
        needed.insert(loop.getTiedLoopResult(argument));
      continue;
    }
    Operation *source = value.getDefiningOp();
    if (!isa<scf::ForOp, scf::IfOp>(source)) {
      auto rank = dyn_cast<ClusterRankOp>(source);
      if ((rank && (!bit || rank.getBit().value_or(*bit) == bit)) ||
          !isMemoryEffectFree(source))
        return false;
      needed.insert_range(source->getOperands());
      continue;
    }
    unsigned position = cast<OpResult>(value).getResultNumber();
    if (auto loop = dyn_cast<scf::ForOp>(source))
      needed.insert(loop.getInitArgs()[position]);
    for (Region &region : source->getRegions()) {
      needed.insert(region.front().getTerminator()->getOperand(position));
      if (!needControl(region.front().getTerminator()))
        return false;
    }
  }
  return true;
}

static LogicalResult verifyMulticast(TmaLoadOp load) {
  if (Schedule::of(getKernel(load)).multicast.value_or(0) == 0)
    return load.emitOpError("is a multicast, but the schedule has none");
  if ((1 << load.getBit()) >= getClusterSize(load))
    return load.emitOpError("needs a cluster of four blocks for its bit");
  bool isSame =
      isSameInCluster(load, load->getOperands().drop_back(), load.getBit());
  for (Operation *user : getAcquire(load.getBuffer()).getChannel().getUsers()) {
    if (!isa<AcquireOp>(user))
      continue;
    isSame &= isSameInCluster(user, {});
    // Only the partner's half tells a block that the partner's barrier is ready
    // for the next release.
    if (llvm::none_of(
            user->getBlock()->getOps<TmaLoadOp>(), [&](TmaLoadOp other) {
              return other.getMulticast() && other.getBit() == load.getBit() &&
                     getAcquire(other.getBuffer()) == user;
            }))
      return load.emitOpError("is a multicast, so every slot of its channel "
                              "needs one with the same bit");
  }
  if (!isSame)
    return load.emitOpError("is a multicast, but may differ between the "
                            "blocks, or its channel's slots may");
  return success();
}

static LogicalResult verifyClusterSum(ClusterSumOp sum) {
  Schedule schedule = Schedule::of(getKernel(sum));
  Operation *loop = sum->getParentOp();
  if (schedule.splitK.value_or(1) == 1 || schedule.persistent != 0 ||
      !loop->hasAttr(blockLoopAttrName) ||
      loop->getParentOp() != *getKernel(sum).getOps<RoleOp>().begin() ||
      !isSameInCluster(sum, {}))
    return sum.emitOpError("needs split_k, no persistence, and to stand "
                           "directly in the first role's block loop");
  for (Operation *position : {sum.getOperation(), loop})
    for (Operation *op = position->getNextNode(); op; op = op->getNextNode())
      if (containsOp<AcquireOp, WaitOp, ReleaseOp>(op))
        return op->emitOpError("uses a channel after a sum over the cluster, "
                               "which waits for the other roles to end");
  return success();
}

LogicalResult tile_gpu::verifySharing(tile::KernelOp kernel) {
  Schedule schedule = Schedule::of(kernel);
  auto numWays =
      llvm::count(std::array{schedule.cluster > 1, schedule.multicast > 0,
                             schedule.splitK > 1},
                  true);
  if (numWays > 1 || (numWays == 1 && !isPaired(kernel) &&
                      !getTarget(kernel).has(target::ClusterSharing)))
    return emitError(kernel.getLoc())
           << "the schedule may have one of cluster, multicast and split_k, if "
           << StringRef(getTarget(kernel).name) << " has that";
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (auto role = dyn_cast<RoleOp>(op); role && role.getTeams() > 1)
      return verifyTeams(role);
    if (auto load = dyn_cast<TmaLoadOp>(op); load && load.getMulticast())
      return verifyMulticast(load);
    if (auto sum = dyn_cast<ClusterSumOp>(op))
      return verifyClusterSum(sum);
    return success();
  });
  return failure(result.wasInterrupted());
}
