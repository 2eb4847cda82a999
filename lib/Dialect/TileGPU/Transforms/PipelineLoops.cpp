//===- PipelineLoops.cpp - Products that run across a loop's trips --------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {

/// What has to change for a loop's products to overlap its trips.
struct Overlap {
  /// The positions of the loop-carried accumulators.
  SmallVector<unsigned> accumulators;
  SmallVector<MmaOp> products;
  /// The releases of the slots that the products read.
  llvm::SetVector<ReleaseOp> releases;
};

} // namespace

/// The only user of `value`, if it is an `OpType` in the same block.
template <typename OpType>
static OpType getOnlyUser(Value value) {
  if (!value.hasOneUse() ||
      value.user_begin()->getBlock() != value.getParentBlock())
    return nullptr;
  return dyn_cast<OpType>(*value.user_begin());
}

/// The products that lead from a loop-carried value to its next value, if
/// nothing else looks at it on the way.
static SmallVector<MmaOp> findChain(scf::ForOp loop, unsigned position) {
  SmallVector<MmaOp> chain;
  Value value = loop.getRegionIterArgs()[position];
  while (auto begin = getOnlyUser<BeginOp>(value)) {
    auto mma = getOnlyUser<MmaOp>(begin);
    auto await = mma ? getOnlyUser<AwaitOp>(mma) : nullptr;
    if (!await)
      return {};
    chain.push_back(mma);
    value = await;
  }
  if (!value.hasOneUse() || value != loop.getYieldedValues()[position])
    return {};
  return chain;
}

/// Whether `operand` can stay valid for another trip. Notes the release that
/// then has to wait.
static bool canOutliveTrip(Value operand, scf::ForOp loop, Overlap &overlap) {
  if (!isa<BufferType>(operand.getType()))
    return false;
  if (loop.isDefinedOutsideOfLoop(operand))
    return llvm::all_of(operand.getUsers(), [&](Operation *user) {
      return isa<MmaOp, ReadOp>(user) || !loop->isAncestor(user);
    });
  auto stage = operand.getDefiningOp<StageOp>();
  ChannelOp channel = stage ? getChannelOfSlot(stage.getSlot()) : nullptr;
  if (!channel || channel.getDepth() < 2)
    return false;

  // The trip must take one slot and give it back.
  SmallVector<Operation *> users;
  for (Operation *user : channel->getUsers())
    if (loop->isAncestor(user))
      users.push_back(user);
  llvm::erase(users, stage.getSlot().getDefiningOp());
  auto release = users.size() == 1 ? dyn_cast<ReleaseOp>(users[0]) : nullptr;
  if (!release || release.getKeep() != 0 || release->getParentOp() != loop)
    return false;
  overlap.releases.insert(release);
  return true;
}

static std::optional<Overlap> findOverlap(scf::ForOp loop) {
  Overlap overlap;
  for (unsigned position = 0; position < loop.getNumResults(); ++position) {
    SmallVector<MmaOp> chain = findChain(loop, position);
    if (!chain.empty())
      overlap.accumulators.push_back(position);
    llvm::append_range(overlap.products, chain);
  }
  // Awaiting any other product would wait for these as well.
  size_t numProducts = 0;
  loop.walk([&](MmaOp) { ++numProducts; });
  if (numProducts == 0 || numProducts != overlap.products.size())
    return std::nullopt;
  for (MmaOp mma : overlap.products)
    if (!canOutliveTrip(mma.getLhs(), loop, overlap) ||
        !canOutliveTrip(mma.getRhs(), loop, overlap))
      return std::nullopt;
  return overlap;
}

static void applyOverlap(scf::ForOp loop, Overlap &overlap) {
  for (MmaOp mma : overlap.products) {
    for (Operation *bracket :
         {mma.getAcc().getDefiningOp(), *mma->user_begin()}) {
      bracket->getResult(0).replaceAllUsesWith(bracket->getOperand(0));
      bracket->erase();
    }
  }

  ImplicitLocOpBuilder before(loop.getLoc(), loop);
  ImplicitLocOpBuilder after(loop.getLoc(), loop->getBlock(),
                             std::next(loop->getIterator()));
  // The other team can start its products while these finish.
  if (isa_and_present<HandOverOp>(loop->getNextNode()))
    after.setInsertionPointAfter(loop->getNextNode());
  for (unsigned position : overlap.accumulators) {
    OpOperand &init = loop.getInitArgsMutable()[position];
    Value result = loop.getResult(position);
    Type pending = PendingType::get(result.getType());
    init.set(BeginOp::create(before, pending, init.get()));
    auto await = AwaitOp::create(after, result.getType(), result);
    result.replaceAllUsesExcept(await, await);
    result.setType(pending);
    loop.getRegionIterArgs()[position].setType(pending);
  }

  // Once only this trip's products run, the previous trip's slots are free.
  Operation *yield = loop.getBody()->getTerminator();
  ImplicitLocOpBuilder atEnd(loop.getLoc(), yield);
  DrainOp::create(atEnd, static_cast<int64_t>(overlap.products.size()));
  for (ReleaseOp release : overlap.releases) {
    after.clone(*release);
    release.setKeep(1);
    release->moveBefore(yield);
  }
}

namespace {
struct PipelineLoopsPass
    : tile_gpu::impl::PipelineLoopsPassBase<PipelineLoopsPass> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (std::optional<Overlap> overlap = findOverlap(loop))
        applyOverlap(loop, *overlap);
    });
  }
};
} // namespace
