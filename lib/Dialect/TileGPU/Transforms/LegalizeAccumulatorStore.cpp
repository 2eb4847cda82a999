//===- LegalizeAccumulatorStore.cpp - From tensor cores to memory ---------===//

#include "tile/Analysis/MemoryOrder.h"
#include "tile/Analysis/SharedMemory.h"
#include "tile/Analysis/TensorCopies.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Target/Tma.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LEGALIZEACCUMULATORSTOREPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static void makeAsync(MmaOp mma) {
  ImplicitLocOpBuilder builder(mma.getLoc(), mma);
  Type tile = mma.getType();
  Value pending =
      BeginOp::create(builder, PendingType::get(tile), mma.getAcc());
  mma.getAccMutable().set(pending);
  builder.setInsertionPointAfter(mma);
  auto await = AwaitOp::create(builder, tile, mma.getResult());
  mma.getResult().replaceAllUsesExcept(await, await);
  mma.getResult().setType(pending.getType());
}

static void loadFromTensorMemory(AccumulatorOp sum) {
  ImplicitLocOpBuilder builder(sum.getLoc(), sum);
  TmemFenceOp::create(builder, /*after_wait=*/true);
  sum.replaceAllUsesWith(
      TmemLoadOp::create(builder, sum.getType(), sum.getSource()).getResult());
  TmemFenceOp::create(builder, /*after_wait=*/false);
  sum.erase();
}

/// The shapes in which warps could stage `tile`, best first.
static SmallVector<BufferType> getChunkTypes(RankedTensorType tile,
                                             int contiguousAxis) {
  const layout::RegisterLayout &layout = *getLayout(tile);
  int64_t bits = getStorageBits(tile.getElementType());
  SmallVector<BufferType> types;
  // Rows of a swizzle's width, or of an odd number of 16-byte chunks, are
  // written without bank conflicts. A whole cache line is best.
  for (int64_t rowBytes : {128, 144, 176, 208, 240, 112, 80, 64, 48, 32, 16}) {
    SmallVector<int64_t, 2> shape(2, rowBytes * 8 / bits);
    BufferType best;
    for (int64_t rows = 8; rows <= target::tma::maxBoxExtent; rows += 8) {
      shape[1 - contiguousAxis] = rows;
      if (splitsIntoWarpChunks(layout, tile.getShape(), shape) &&
          (!best || rows * rowBytes <= stagingChunkBytes))
        best = BufferType::get(
            shape, tile.getElementType(),
            layout::SharedLayout::fromPanels(
                {contiguousAxis, shape[contiguousAxis], rows, 1}, bits));
    }
    if (best)
      types.push_back(best);
  }
  return types;
}

/// Whether any two tiles that `store` writes are the same or are disjoint.
static bool writesOnTileGrid(tile::StoreOp store,
                             const tile::FactAnalysis &facts) {
  ArrayRef<int64_t> shape = store.getValue().getType().getShape();
  for (auto [offset, extent] :
       llvm::zip_equal(store.getOffsets().take_back(shape.size()), shape))
    if (facts.getDivisor(offset) % extent != 0)
      return false;
  return true;
}

static std::optional<std::string>
findTmaStoreObstacle(tile::StoreOp store, const tile::FactAnalysis &facts) {
  if (std::optional<std::string> obstacle =
          findTensorMapObstacle(store, tile::Access(store), facts))
    return obstacle;
  // A barrier can order earlier loads before the copy, but nothing cheap orders
  // the copy itself.
  if (findConflict(store, [&](Operation *other) {
        if (other == store)
          return !writesOnTileGrid(store, facts);
        return (isGlobalWrite(other) && mayPrecede(other, store)) ||
               mayPrecede(store, other);
      }))
    return "its block may access the same memory in another store or later";
  return std::nullopt;
}

/// Sends `store` through the copy engine, with one of `shares` equal shares of
/// the free shared memory, or says why not.
static std::optional<std::string> stageStore(tile::StoreOp store,
                                             int64_t shares,
                                             const tile::FactAnalysis &facts) {
  if (std::optional<std::string> obstacle = findTmaStoreObstacle(store, facts))
    return obstacle;
  SmallVector<BufferType> types =
      getChunkTypes(store.getValue().getType(),
                    tile::Access(store).getContiguousAxis().value_or(1));
  if (types.empty())
    return "the warps do not hold whole boxes of the tile";

  tile::KernelOp kernel = getKernel(store);
  int64_t used = SharedMemoryMap(kernel).size;
  int64_t limit =
      used + (getTarget(kernel).sharedBytesPerBlock - used) / shares;
  int64_t numWarps = store->getParentOfType<RoleOp>().getAllWarps();
  std::string name = tile::getViewName(store.getView());
  OpBuilder declare(*kernel.getOps<RoleOp>().begin());
  OpBuilder builder(store);
  for (BufferType type : types) {
    for (int64_t slots = stagingSlotsPerWarp; slots > 0; --slots) {
      auto staging = AllocOp::create(declare, store.getLoc(), type,
                                     name + ".staging", slots * numWarps);
      auto staged =
          TmaStoreOp::create(builder, store.getLoc(), store.getValue(),
                             store.getView(), store.getOffsets(), staging);
      if (SharedMemoryMap(kernel).size <= limit) {
        store.erase();
        return std::nullopt;
      }
      staged.erase();
      staging.erase();
    }
  }
  return "no shared memory is left to stage the tile";
}

/// The stores that are narrow because products decided their layouts.
static SmallVector<tile::StoreOp> findNarrowStores(tile::KernelOp kernel) {
  SmallVector<tile::StoreOp> stores;
  for (RoleOp role : kernel.getOps<RoleOp>()) {
    if (!containsOp<MmaOp, TmemLoadOp>(role) ||
        !getTarget(kernel).has(target::TensorMaps))
      continue;
    role.walk([&](tile::StoreOp store) {
      RankedTensorType tile = store.getValue().getType();
      if (getLayout(tile) && tile.getRank() == 2 &&
          getVectorWidth(store) * tile::Access(store).getElementBytes() <
              target::maxAccessBytes)
        stores.push_back(store);
    });
  }
  return stores;
}

namespace {
struct LegalizeAccumulatorStorePass
    : tile_gpu::impl::LegalizeAccumulatorStorePassBase<
          LegalizeAccumulatorStorePass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(verifyPendingValues(kernel)))
      return signalPassFailure();
    kernel.walk([](MmaOp mma) {
      if (mma.needsPending() && !mma.isAsync())
        makeAsync(mma);
    });
    kernel.walk(loadFromTensorMemory);

    tile::FactAnalysis facts(kernel);
    SmallVector<tile::StoreOp> stores = findNarrowStores(kernel);
    auto remaining = static_cast<int64_t>(stores.size());
    for (tile::StoreOp store : stores)
      if (std::optional<std::string> obstacle =
              stageStore(store, remaining--, facts))
        emitRemark(store.getLoc(), "the copy engine is not used, because ")
            << *obstacle;
  }
};
} // namespace
