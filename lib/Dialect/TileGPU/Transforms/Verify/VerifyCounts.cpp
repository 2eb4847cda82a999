//===- VerifyCounts.cpp - Arrivals and bytes ------------------------------===//

#include "Checks.h"
#include "tile/Target/Tma.h"

using namespace mlir;
using namespace mlir::tile_gpu;

template <typename OpType>
static bool uses(RoleOp role, ChannelOp channel) {
  bool found = false;
  role.walk([&](OpType op) { found |= op.getChannel() == channel; });
  return found;
}

/// Compares a barrier's count with the warps whose roles have a `Signal`. Those
/// with a `Take` wait for it.
template <typename Signal, typename Take>
static LogicalResult verifyArrivals(ChannelOp channel, StringRef barrier,
                                    std::optional<int64_t> expected) {
  auto roles = getKernel(channel).getOps<RoleOp>();
  bool leaderWaits = false, bothWait = false;
  for (RoleOp role : roles)
    if (uses<Take>(role, channel))
      (role.getLeader() ? leaderWaits : bothWait) = true;

  // A block writes to a partner's slot too, once that one has released it.
  llvm::SmallDenseSet<int64_t> partners;
  if (std::is_same_v<Signal, ReleaseOp>)
    getKernel(channel).walk([&](TmaLoadOp load) {
      if (load.getMulticast() &&
          getAcquire(load.getBuffer()).getChannel() == channel)
        partners.insert(load.getBit());
    });

  int64_t arriving = 0;
  SmallVector<std::string> parts;
  for (RoleOp role : roles) {
    if (!uses<Signal>(role, channel))
      continue;
    bool comesTwice = leaderWaits && !role.getLeader();
    if (comesTwice && bothWait)
      return emitError(channel.getLoc())
             << "role '" << role.getName() << "' cannot signal the " << barrier
             << " barrier of channel '" << channel.getName()
             << "' both in its own block and in the leader";
    int64_t blocks = comesTwice ? 2 : 1 + partners.size();
    int64_t count = role.getWarps() * blocks;
    arriving += count;
    parts.push_back((Twine(count) + " from role '" + role.getName() + "'" +
                     (blocks == 1   ? ""
                      : blocks == 2 ? " in two blocks"
                                    : " in three blocks"))
                        .str());
  }
  if (arriving != 0 && expected == arriving)
    return success();

  InFlightDiagnostic error = emitError(channel.getLoc());
  error << "the " << barrier << " barrier of channel '" << channel.getName();
  if (arriving == 0)
    return error << "' has no role that arrives on it";
  if (!expected)
    return error << "' has no count; run --tile-derive-barrier-counts";
  return error << "' expects " << *expected << " arrivals, but " << arriving
               << " arrive: " << llvm::join(parts, ", ");
}

/// Adds up the boxes that are sent into the slot of `commit`.
static LogicalResult verifyBytes(ChannelOp channel, CommitOp commit) {
  int64_t delivered = 0;
  for (TmaLoadOp load : commit->getBlock()->getOps<TmaLoadOp>()) {
    if (getAcquire(load.getBuffer()).getSlot() != commit.getSlot())
      continue;
    BufferType type = load.getBuffer().getType();
    if (std::optional<target::tma::Boxes> boxes =
            target::tma::Boxes::cover(type.getLayout(), type.getElementBits()))
      delivered += std::ssize(boxes->origins) * boxes->shape[0] *
                   boxes->shape[1] * type.getElementBits() / 8;
  }
  for (ClaimOp claim : commit->getBlock()->getOps<ClaimOp>())
    if (getAcquire(claim.getBuffer()).getSlot() == commit.getSlot())
      delivered += target::claimBytes;
  int64_t expected = commit.getBytes().value_or(0);
  if (expected != delivered)
    return emitError(commit.getLoc())
           << "the full barrier of channel '" << channel.getName()
           << "' expects " << expected << " bytes, but " << delivered
           << " arrive";
  if (delivered > target::maxBarrierTransactionBytes)
    return emitError(commit.getLoc())
           << "a slot of channel '" << channel.getName() << "' receives "
           << delivered << " bytes, but a barrier counts at most "
           << target::maxBarrierTransactionBytes;
  return success();
}

LogicalResult tile_gpu::verifyCounts(ChannelOp channel) {
  if (failed(verifyArrivals<CommitOp, WaitOp>(channel, "full",
                                              channel.getFullArrivals())) ||
      failed(verifyArrivals<ReleaseOp, AcquireOp>(channel, "empty",
                                                  channel.getEmptyArrivals())))
    return failure();
  for (Operation *user : channel->getUsers())
    if (auto commit = dyn_cast<CommitOp>(user);
        commit && failed(verifyBytes(channel, commit)))
      return failure();
  return success();
}
