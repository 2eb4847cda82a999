//===- FitStages.cpp - How deep the channels are --------------------------===//

#include "tile/Analysis/SharedMemory.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Target/TensorMemory.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_FITSTAGESPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// More stages than this hide no more latency.
static constexpr int64_t maxStages = 8;
/// With fewer, loads stall the products more than direct stores would.
static constexpr int64_t minStagesBesideStaging = 3;

static SmallVector<Operation *> getRings(ChannelOp channel) {
  SmallVector<Operation *> rings;
  for (Operation *taker : channel->getUsers())
    for (Operation *user : taker->getUsers())
      if (auto stage = dyn_cast<StageOp>(user))
        rings.push_back(stage.getRing().getDefiningOp());
  return rings;
}

static void setDepth(ArrayRef<ChannelOp> channels, int64_t depth) {
  for (ChannelOp channel : channels) {
    channel.setDepth(depth);
    for (Operation *ring : getRings(channel)) {
      if (auto shared = dyn_cast<AllocOp>(ring))
        shared.setStages(depth);
      else
        cast<TmemAllocOp>(ring).setStages(depth);
    }
  }
}

static bool carriesSums(ChannelOp channel) {
  return llvm::any_of(getRings(channel), [](Operation *ring) {
    return isa<TmemAllocOp>(ring) &&
           !cast<TmemAllocOp>(ring).getType().holdsScales();
  });
}

static bool fitsTensorMemory(tile::KernelOp kernel) {
  int64_t columns = 0;
  for (TmemAllocOp alloc : kernel.getOps<TmemAllocOp>())
    columns += alloc.getStages() * alloc.getType().getNumColumns();
  return columns <= target::tmem::numColumns;
}

/// A copy of rows that are shorter than a sector finds the next trips' bytes in
/// the L1 cache, which has what shared memory leaves.
static int64_t getCacheReserve(tile::KernelOp kernel) {
  constexpr int64_t cacheBytes = 32768;
  WalkResult result = kernel.walk([](CopyOp copy) -> WalkResult {
    BufferType type = copy.getBuffer().getType();
    int64_t rowElements = type.getShape()[type.getLayout().getDigits()[0].axis];
    return failure(rowElements * type.getElementBits() / 8 <
                   target::sectorBytes);
  });
  return result.wasInterrupted() ? cacheBytes : 0;
}

static int64_t chooseStages(tile::KernelOp kernel,
                            ArrayRef<ChannelOp> channels) {
  int64_t staging = 0;
  kernel.walk([&](tile::StoreOp store) {
    auto role = store->getParentOfType<RoleOp>();
    if (!role || !getTarget(kernel).has(target::TensorMaps))
      return;
    RankedTensorType tile = store.getValue().getType();
    int64_t warps = role.getAllWarps();
    int64_t whole = tile.getNumElements() *
                    getStorageBits(tile.getElementType()) / 8 *
                    (warps / role.getWarps());
    staging = std::max(staging, std::min(whole, warps * stagingSlotsPerWarp *
                                                    stagingChunkBytes));
  });
  int64_t wanted = staging + getCacheReserve(kernel);
  int64_t stages = maxStages;
  for (; stages > 1; --stages) {
    setDepth(channels, stages);
    // Channels that are released apart refill sooner, so they need one less.
    int64_t enough = minStagesBesideStaging - (channels.size() > 1 ? 1 : 0);
    // The next stage is still worth half of the staging.
    int64_t reserve = stages <= enough
                          ? 0
                          : wanted - (stages == enough + 1 ? staging / 2 : 0);
    if (fitsTensorMemory(kernel) && SharedMemoryMap(kernel).size + reserve <=
                                        getTarget(kernel).sharedBytesPerBlock)
      break;
  }
  return stages;
}

namespace {
struct FitStagesPass : tile_gpu::impl::FitStagesPassBase<FitStagesPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    SmallVector<ChannelOp> sums, channels;
    for (ChannelOp channel : kernel.getOps<ChannelOp>()) {
      if (channel.getElastic())
        (carriesSums(channel) ? sums : channels).push_back(channel);
      channel.setElastic(false);
    }

    // A second accumulator lets an epilogue overlap the next tile. It comes
    // before any but the second stage of the scales.
    Schedule schedule = Schedule::of(kernel);
    setDepth(channels, schedule.stages.value_or(2));
    for (ChannelOp channel : sums) {
      setDepth(channel, 2);
      if (!fitsTensorMemory(kernel))
        setDepth(channel, 1);
    }
    if (channels.empty())
      return;

    int64_t stages =
        schedule.stages ? *schedule.stages : chooseStages(kernel, channels);
    setDepth(channels, stages);
    if (failed(SharedMemoryMap(kernel).checkFit(
            kernel, stages > 1 ? "use fewer stages or smaller tiles"
                               : "use smaller tiles")))
      return signalPassFailure();
    schedule.stages = stages;
    schedule.attachTo(kernel);
  }
};
} // namespace
