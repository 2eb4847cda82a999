//===- TensorChannels.cpp - Products into tensor memory, as a role --------===//
//
// One warp starts all such products, and never holds a tile. Operands that no
// copy delivers reach it through a channel, and each accumulator leaves through
// one. Tensor memory always starts from nothing: whoever takes the sum adds the
// initial value, which a sum in any order allows.
//
//===----------------------------------------------------------------------===//

#include "FormChannels.h"
#include "Slice.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/MemoryOrder.h"

using namespace mlir;
using namespace mlir::tile_gpu;

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

namespace {
/// Products that add to one accumulator, at which nothing looks in between.
struct Chain {
  /// Takes in what `use` leads to, and gives the accumulator after it, or null.
  Value follow(OpOperand &use);
  /// Goes as far as it can in the block of `value`.
  Value followAll(Value value);

  SmallVector<MmaOp> products;
  /// The arguments and results of the loops on the way.
  SmallVector<Value> carried;
};
} // namespace

Value Chain::follow(OpOperand &use) {
  if (!getTileType(use.get().getType()))
    return {};
  if (auto mma = dyn_cast<MmaOp>(use.getOwner())) {
    if (&use != &mma.getAccMutable() || !mma.usesTensorMemory())
      return {};
    return products.emplace_back(mma).getResult();
  }
  auto loop = dyn_cast<scf::ForOp>(use.getOwner());
  if (!loop)
    return {};
  BlockArgument argument = loop.getTiedLoopRegionIterArg(&use);
  Chain body;
  Value last = body.followAll(argument);
  if (body.products.empty() || !last.hasOneUse() ||
      &*last.use_begin() != loop.getTiedLoopYieldedValue(argument))
    return {};
  llvm::append_range(products, body.products);
  llvm::append_range(carried, body.carried);
  carried.push_back(argument);
  return carried.emplace_back(loop.getTiedLoopResult(&use));
}

Value Chain::followAll(Value value) {
  while (value.hasOneUse() &&
         value.user_begin()->getBlock() == value.getParentBlock()) {
    Value next = follow(*value.use_begin());
    if (!next)
      break;
    value = next;
  }
  return value;
}

static bool isZero(Value tile) {
  if (auto splat = tile.getDefiningOp<tile::SplatOp>())
    tile = splat.getValue();
  return matchPattern(tile, m_Zero()) || matchPattern(tile, m_AnyZeroFloat());
}

/// The value of the accumulator `sum`, which only a product makes meaningful.
static Value takeSum(ImplicitLocOpBuilder &builder, Value sum, Value initial,
                     Value hasRun) {
  auto read = [&]() -> Value {
    Value tile = AccumulatorOp::create(builder, initial.getType(), sum);
    if (isZero(initial))
      return tile;
    if (getElementTypeOrSelf(tile).isInteger())
      return arith::AddIOp::create(builder, tile, initial);
    return arith::AddFOp::create(builder, tile, initial);
  };
  if (matchPattern(hasRun, m_One()))
    return read();
  auto branch = scf::IfOp::create(builder, initial.getType(), hasRun,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, read());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, initial);
  return branch.getResult(0);
}

/// Moves the chain that starts at `use`, if one does, into a channel's slot. In
/// place of the accumulator, its values then say whether a product has run.
static void formAccumulatorChannel(OpOperand &use, OpBuilder &declare,
                                   Duties &duties) {
  Chain chain;
  Value last = chain.follow(use);
  if (!last)
    return;
  last = chain.followAll(last);
  Operation *end = last.getDefiningOp();
  SmallVector<OpOperand *> uses =
      llvm::to_vector(llvm::make_pointer_range(last.getUses()));
  Value initial = use.get();
  RankedTensorType type = getTileType(initial.getType());

  ImplicitLocOpBuilder builder(chain.products.front().getLoc(), use.getOwner());
  Value ring =
      TmemAllocOp::create(declare, builder.getLoc(),
                          TmemType::get(type.getDimSize(0), type.getDimSize(1),
                                        type.getElementType()),
                          "sum");
  auto channel = ChannelOp::create(declare, builder.getLoc(), "sum.slots", 1);
  channel.setElastic(true);
  Value free = AcquireOp::create(builder, channel);
  Value sum = StageOp::create(builder, ring, free);
  Value yes = arith::ConstantIntOp::create(builder, 1, 1);
  use.set(arith::ConstantIntOp::create(builder, 0, 1));
  for (Value value : chain.carried)
    value.setType(yes.getType());
  for (MmaOp mma : chain.products) {
    Value hasRun = mma.getAcc();
    mma.getAccMutable().set(sum);
    mma.getAccumulatesMutable().assign(hasRun);
    mma.getResult().replaceAllUsesWith(yes);
    mma.getResult().setType(sum.getType());
    duties[mma] = Role::Mma;
  }

  // The operands' slots go back first, so that the sum is the last to arrive.
  while (isa<ReleaseOp>(end->getNextNode()))
    end = end->getNextNode();
  builder.setInsertionPointAfter(end);
  duties[CommitOp::create(builder, channel, free, /*bytes=*/nullptr)] =
      Role::Mma;
  auto full = WaitOp::create(builder, channel);
  duties[full] = Role::Compute;
  Value tile = takeSum(builder, StageOp::create(builder, ring, full), initial,
                       last.getDefiningOp<MmaOp>() ? yes : last);
  ReleaseOp::create(builder, channel);
  for (OpOperand *user : uses)
    user->set(tile);
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

namespace {
/// Tiles that one role writes into one slot.
struct Delivery {
  SmallVector<ShareOp> shares;
  Operation *lastUser;
  Role producer;
};
} // namespace

static Role chooseProducer(ShareOp share) {
  Slice needed;
  needed.add(share);
  return needed.canRunAhead() ? Role::Prepare : Role::Compute;
}

/// Whether `share` can wait until just before `lastUser`.
static bool isOnlyFor(ShareOp share, Operation *lastUser) {
  return llvm::all_of(share->getUsers(), [&](Operation *user) {
    return isa<TmemCopyOp>(user) || lastUser->isAncestor(user);
  });
}

static SmallVector<Delivery> findDeliveries(tile::KernelOp kernel) {
  SmallVector<Delivery> deliveries;
  kernel.walk([&](ShareOp share) {
    if (llvm::none_of(share->getUsers(), startsTensorWork))
      return;
    Delivery own = {{share}, findLastUser(share), chooseProducer(share)};
    auto *shared = llvm::find_if(deliveries, [&](const Delivery &other) {
      return other.lastUser == own.lastUser && other.producer == own.producer &&
             llvm::all_of(other.shares, [&](ShareOp earlier) {
               return isOnlyFor(earlier, own.lastUser);
             });
    });
    if (shared == deliveries.end())
      deliveries.push_back(own);
    else
      shared->shares.push_back(share);
  });
  return deliveries;
}

/// Gives the scales that `copy` fills columns of their own for each slot. They
/// are free again when the slot is, so no copy overtakes a product.
static void stageScales(TmemCopyOp copy, Value slot,
                        ImplicitLocOpBuilder &builder, OpBuilder &declare) {
  auto ring = copy.getScales().getDefiningOp<TmemAllocOp>();
  ring->moveBefore(declare.getBlock(), declare.getInsertionPoint());
  auto stage = StageOp::create(builder, ring, slot);
  ring.getResult().replaceAllUsesExcept(stage, stage);
  copy->moveAfter(stage);
}

static void formOperandChannel(Delivery &delivery, OpBuilder &declare,
                               Duties &duties) {
  ImplicitLocOpBuilder builder(delivery.shares.back().getLoc(),
                               delivery.shares.back());
  SmallVector<AllocOp> rings =
      llvm::map_to_vector(delivery.shares, [&](ShareOp share) {
        bool isScales =
            llvm::any_of(share->getUsers(), llvm::IsaPred<TmemCopyOp>);
        return AllocOp::create(declare, share.getLoc(), share.getType(),
                               isScales ? "scales" : "operand");
      });
  auto channel = ChannelOp::create(
      declare, builder.getLoc(), (rings.front().getName() + ".slots").str(), 1);
  channel.setElastic(delivery.producer == Role::Prepare &&
                     !getProgramLoops(delivery.shares.front()).empty());

  auto free = AcquireOp::create(builder, channel);
  for (auto [share, ring] : llvm::zip_equal(delivery.shares, rings))
    writePadded(builder, share.getValue(),
                StageOp::create(builder, ring, free));
  CommitOp::create(builder, channel, free, /*bytes=*/nullptr);
  for (Operation &op :
       llvm::make_range(free->getIterator(), builder.getInsertionPoint()))
    duties[&op] = delivery.producer;

  Value full = WaitOp::create(builder, channel);
  for (auto [share, ring] : llvm::zip_equal(delivery.shares, rings)) {
    auto stage = StageOp::create(builder, ring, full);
    share.getBuffer().replaceAllUsesWith(stage);
    for (Operation *user : llvm::to_vector(stage->getUsers())) {
      if (auto copy = dyn_cast<TmemCopyOp>(user)) {
        stageScales(copy, full, builder, declare);
        duties[copy] = Role::Mma;
      }
    }
  }
  builder.setInsertionPointAfter(delivery.lastUser);
  ReleaseOp::create(builder, channel);
  for (ShareOp share : delivery.shares)
    share.erase();
}

void tile_gpu::formTensorChannels(tile::KernelOp kernel, OpBuilder &declare,
                                  Duties &duties) {
  SmallVector<Operation *> starts;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<MmaOp, scf::ForOp>(op))
      starts.push_back(op);
  });
  for (Operation *op : starts) {
    if (auto mma = dyn_cast<MmaOp>(op))
      formAccumulatorChannel(mma.getAccMutable(), declare, duties);
    else
      for (OpOperand &use : cast<scf::ForOp>(op).getInitArgsMutable())
        formAccumulatorChannel(use, declare, duties);
  }
  if (kernel.getOps<TmemAllocOp>().empty())
    return;
  for (Delivery &delivery : findDeliveries(kernel))
    formOperandChannel(delivery, declare, duties);

  layout::Coord shape = {target::maxAccessBytes / 4};
  auto cell = BufferType::get(shape, declare.getI32Type(),
                              layout::SharedLayout::rowMajor(shape));
  TmemReserveOp::create(
      declare, kernel.getLoc(),
      AllocOp::create(declare, kernel.getLoc(), cell, "tmem.address"),
      /*columns=*/nullptr);
}
