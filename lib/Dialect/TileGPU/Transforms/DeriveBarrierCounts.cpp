//===- DeriveBarrierCounts.cpp - Counts from a channel's users ------------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_DERIVEBARRIERCOUNTSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static int64_t countArrivals(ArrayRef<RoleOp> roles, RoleOp waiter) {
  int64_t count = 0;
  for (RoleOp role : roles)
    count += role.getNumArrivals(waiter);
  return count;
}

static LogicalResult deriveArrivals(ChannelOp channel) {
  SmallVector<RoleOp> producers = findRoles<CommitOp>(channel);
  SmallVector<RoleOp> consumers = findRoles<ReleaseOp>(channel);
  if (producers.size() != 1)
    return emitError(channel.getLoc())
           << "channel '" << channel.getName() << "' has " << producers.size()
           << " roles that commit, but needs exactly 1";
  if (consumers.empty())
    return emitError(channel.getLoc())
           << "channel '" << channel.getName()
           << "' has no role that releases its slots";
  channel.setFullArrivals(countArrivals(producers, consumers.front()));
  channel.setEmptyArrivals(countArrivals(consumers, producers.front()) *
                           (1 + llvm::popcount(getMulticastBits(channel))));
  return success();
}

static void deriveBytes(CommitOp commit) {
  int64_t bytes = 0;
  for (Operation &op : *commit->getBlock()) {
    if (!isa<TmaLoadOp, ClaimOp>(op))
      continue;
    Value buffer = op.getOperands().back();
    if (getAcquire(buffer).getSlot() == commit.getSlot())
      bytes += cast<BufferType>(buffer.getType()).getSizeInBytes();
  }
  commit.setBytes(bytes);
}

namespace {
struct DeriveBarrierCountsPass
    : tile_gpu::impl::DeriveBarrierCountsPassBase<DeriveBarrierCountsPass> {
  void runOnOperation() override {
    for (ChannelOp channel : getOperation().getOps<ChannelOp>())
      if (failed(deriveArrivals(channel)))
        signalPassFailure();
    getOperation().walk(deriveBytes);
  }
};
} // namespace
