//===- LoadChannels.cpp - Loads as slots of channels ----------------------===//

#include "FormChannels.h"
#include "Operand.h"

#include "Slice.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/BlockVariance.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Analysis/SharedMemory.h"
#include "tile/Analysis/TensorCopies.h"
#include "tile/Target/Tma.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {

/// A load that will go through a channel.
struct StagedLoad {
  tile::LoadOp load;
  /// The share whose buffer the channel provides, if there is one.
  ShareOp share;
  BufferType type;
  /// The product in the same block that it reaches through registers, if any.
  Operation *product = nullptr;
  Role producer = Role::Load;
};

/// The loads of one block that travel in one slot.
struct Group {
  SmallVector<StagedLoad> loads;
  /// The operation of the block after which no buffer is needed. Null if the
  /// load is only read into registers, and not for a product.
  Operation *lastUser;
};

} // namespace

/// The operations of the load's block that need its data.
static SmallVector<Operation *> getConsumers(StagedLoad staged) {
  SmallVector<Operation *> users(staged.load->getUsers());
  if (staged.share) {
    llvm::erase(users, staged.share);
    llvm::append_range(users, staged.share->getUsers());
  }
  for (Operation *&user : users)
    user = staged.load->getBlock()->findAncestorOpInBlock(*user);
  return users;
}

Operation *tile_gpu::findLastUser(ShareOp share) {
  SmallVector<Operation *> users(share->getUsers());
  for (Operation *user : share->getUsers())
    if (auto copy = dyn_cast<TmemCopyOp>(user))
      llvm::append_range(users, copy.getScales().getUsers());
  Operation *last = share;
  for (Operation *user : users) {
    user = share->getBlock()->findAncestorOpInBlock(*user);
    if (last->isBeforeInBlock(user))
      last = user;
  }
  return last;
}

/// The product whose operand or scales `value` becomes, in its own block and by
/// way of nothing that anything else uses.
static Operation *findProduct(Value value) {
  while (value.hasOneUse() &&
         value.user_begin()->getBlock() == value.getParentBlock()) {
    Operation *user = *value.user_begin();
    if (auto mma = dyn_cast<MmaOp>(user))
      return mma.getAcc() == value ? nullptr : user;
    if (auto share = dyn_cast<ShareOp>(user))
      return dyn_cast<MmaOp>(findLastUser(share));
    if (!isPure(user) || user->getNumResults() != 1 ||
        user->getNumRegions() != 0)
      break;
    value = user->getResult(0);
  }
  return nullptr;
}

bool tile_gpu::usesTensorMemory(tile::KernelOp kernel) {
  auto stop = [](MmaOp mma) -> WalkResult {
    return failure(mma.usesTensorMemory());
  };
  return kernel.walk(stop).wasInterrupted();
}

/// Whether a copy can produce the layout of `share` without transposing.
static bool canFill(tile::LoadOp load, ShareOp share) {
  std::optional<layout::Panels> panels =
      share.getType().getLayout().getPanels(share.getType().getElementBits());
  return panels && share->getBlock() == load->getBlock() &&
         llvm::none_of(share->getUsers(), llvm::IsaPred<TmemCopyOp>) &&
         tile::Access(load).getContiguousAxis() != 1 - panels->contiguousAxis;
}

/// Whether `load` is in a loop with a product.
static bool sharesLoopWithProduct(tile::LoadOp load) {
  SmallVector<LoopLikeOpInterface> loops = getProgramLoops(load);
  return !loops.empty() && containsOp<MmaOp>(loops.front());
}

/// Whether a load that is only read into registers gains from running ahead.
static bool isWorthStaging(StagedLoad staged) {
  tile::LoadOp load = staged.load;
  SmallVector<LoopLikeOpInterface> loops = getProgramLoops(load);
  ArrayRef<int64_t> shape = load.getType().getShape();
  if (shape.size() != 2)
    return false;
  // Buffers have at least eight rows, which a thinner tile would waste.
  bool isThin = std::min(shape[0], shape[1]) < 8;
  if (staged.producer == Role::EpilogueLoad)
    return !isThin;
  if (loops.empty())
    return false;
  if (sharesLoopWithProduct(load))
    return staged.product || !isThin;
  // Without products, many blocks at once hide the latency better; unless the
  // user asks for stages.
  tile::KernelOp kernel = getKernel(load);
  Schedule schedule = Schedule::of(kernel);
  return schedule.stages && !containsOp<MmaOp>(kernel) &&
         schedule.warps <= target::maxWarpsPerBlock - target::warpsPerWarpgroup;
}

/// Decides whether `load` goes through a channel, and into what buffer.
static std::optional<StagedLoad> stage(tile::LoadOp load,
                                       bool hasEpilogueRole) {
  StagedLoad staged = {load, nullptr, nullptr};
  for (Operation *user : load->getUsers())
    if (auto share = dyn_cast<ShareOp>(user); share && canFill(load, share))
      staged = {load, share, share.getType()};

  RankedTensorType tile = load.getType();
  if (!staged.share) {
    staged.product = findProduct(load);
    if (hasEpilogueRole && !staged.product && !sharesLoopWithProduct(load))
      staged.producer = Role::EpilogueLoad;
    if (!isWorthStaging(staged))
      return std::nullopt;
    int contiguousAxis = tile::Access(load).getContiguousAxis().value_or(1);
    staged.type = BufferType::get(tile.getShape(), tile.getElementType(),
                                  getPlainSharedLayout(tile, contiguousAxis));
  }

  Slice needed;
  needed.add(load);
  if (needed.needsComputeWarps()) {
    emitRemark(load.getLoc(), "this load cannot run ahead, because it is in a "
                              "while loop or depends on the values of a tile");
    return std::nullopt;
  }
  if (Operation *store = findConflict(
          load, [&](Operation *other) { return mayPrecede(other, load); })) {
    emitRemark(load.getLoc(), "this load cannot run ahead, because it may read "
                              "what its block stored")
            .attachNote(store->getLoc())
        << "the store is here";
    return std::nullopt;
  }
  return staged;
}

/// Whether the loads of `group` can wait until `position`, later in the block.
static bool canDelay(const Group &group, Operation *position) {
  for (const StagedLoad &staged : group.loads)
    for (Operation *consumer : getConsumers(staged))
      if (consumer->isBeforeInBlock(position))
        return false;
  for (Operation *op = group.loads.front().load; op != position;
       op = op->getNextNode())
    if (containsOp<tile::StoreOp, tile::ScatterOp, tile::AtomicRmwOp,
                   tile::AtomicCasOp>(op))
      return false;
  return true;
}

/// Whether a product that reads the load's buffer satisfies `predicate`.
static bool feeds(StagedLoad staged, function_ref<bool(MmaOp)> predicate) {
  return staged.share &&
         llvm::any_of(staged.share->getUsers(), [&](Operation *user) {
           return predicate(cast<MmaOp>(user));
         });
}

static bool padsK(MmaOp mma) {
  return mma.getMatrix(true).getK() != mma.getTiling().getPaddedK();
}

static bool readsPadding(MmaOp mma) {
  return padsK(mma) ||
         mma.getMatrix(true).getOuter() != mma.getTiling().getPaddedM() ||
         mma.getMatrix(false).getOuter() != mma.getTiling().getPaddedN();
}

static bool fillsWithZero(tile::LoadOp load) {
  return !load.getFillAttr() || hasZeroBits(load.getFillAttr());
}

static std::optional<std::string>
findTmaLoadObstacle(StagedLoad staged, const tile::FactAnalysis &facts) {
  if (!fillsWithZero(staged.load))
    return "it can only fill with zero";
  if (feeds(staged, padsK))
    return "the tile's K is not a multiple of the instruction's, and the "
           "padding must be zero";
  return findTensorMapObstacle(staged.load, tile::Access(staged.load), facts);
}

static std::optional<std::string> findAsyncCopyObstacle(StagedLoad staged,
                                                        int64_t vectorBytes) {
  if (!fillsWithZero(staged.load))
    return "they can only fill with zero";
  if (vectorBytes < target::minAsyncCopyBytes)
    return "the base, strides, offset and extents allow accesses of " +
           std::to_string(vectorBytes) + " bytes, not " +
           std::to_string(target::minAsyncCopyBytes);
  return std::nullopt;
}

/// The bit of the rank, if any, in which two blocks differ that can each fetch
/// half of the tile.
static std::optional<int64_t> findMulticastBit(StagedLoad staged) {
  tile::KernelOp kernel = getKernel(staged.load);
  int64_t numBits = std::ssize(Schedule::of(kernel).getMulticastAxes());
  // Partners signal each other's slots, and so must take equally many.
  if (numBits == 0 ||
      !BlockVariance(kernel, llvm::IsaPred<ClusterRankOp>)
           .hasSameControl(staged.load) ||
      !target::tma::Boxes::cover(staged.type.getLayout(),
                                 staged.type.getElementBits(), /*parts=*/2))
    return std::nullopt;
  for (int64_t bit = 0; bit < numBits; ++bit) {
    BlockVariance variance(kernel, [&](Operation *op) {
      auto rank = dyn_cast<ClusterRankOp>(op);
      return rank && rank.getBit().value_or(bit) == bit;
    });
    if (variance.runsAlike(staged.load))
      return bit;
  }
  return std::nullopt;
}

/// Takes the fastest legal path, and remarks on the loss of the target's best.
static void fillStage(OpBuilder &builder, StagedLoad staged, Value stage,
                      const tile::FactAnalysis &facts) {
  tile::LoadOp load = staged.load;
  std::optional<std::string> noTma = findTmaLoadObstacle(staged, facts);
  if (!noTma) {
    std::optional<int64_t> bit = findMulticastBit(staged);
    TmaLoadOp::create(builder, load.getLoc(), load.getView(), load.getOffsets(),
                      stage, bit.has_value(), bit.value_or(0));
    return;
  }
  tile::Access access(load);
  int64_t width = facts.getVectorWidth(access, target::maxAccessBytes);
  std::optional<std::string> noAsync =
      findAsyncCopyObstacle(staged, width * access.getElementBytes());
  if (getTarget(load).has(target::TensorMaps))
    emitRemark(load.getLoc(), "the copy engine is not used, because ")
        << *noTma;
  else if (noAsync)
    emitRemark(load.getLoc(), "asynchronous copies are not used, because ")
        << *noAsync;
  bool skipsPadding = !noAsync &&
                      (staged.type.isPadded(0) || staged.type.isPadded(1)) &&
                      !feeds(staged, readsPadding);
  CopyOp::create(builder, load.getLoc(), load.getView(), load.getOffsets(),
                 /*runs=*/ValueRange(), stage,
                 noAsync ? load.getFillAttr() : nullptr, width, !noAsync,
                 skipsPadding);
}

static SmallVector<Group> findGroups(tile::KernelOp kernel,
                                     const tile::FactAnalysis &facts) {
  bool hasSeveralLoaders = usesTensorMemory(kernel);
  SmallVector<Group> groups;
  kernel.walk([&](tile::LoadOp load) {
    std::optional<StagedLoad> staged = stage(load, hasSeveralLoaders);
    if (!staged)
      return;
    if (hasSeveralLoaders && staged->producer == Role::Load &&
        findTmaLoadObstacle(*staged, facts))
      staged->producer = Role::Copy;
    Operation *lastUser =
        staged->share ? findLastUser(staged->share) : staged->product;
    auto *group = llvm::find_if(groups, [&](const Group &other) {
      return lastUser && other.lastUser == lastUser &&
             other.loads.front().load->getBlock() == load->getBlock() &&
             other.loads.front().producer == staged->producer &&
             canDelay(other, load);
    });
    if (group == groups.end())
      groups.push_back({{*staged}, lastUser});
    else
      group->loads.push_back(*staged);
  });
  // The operands have the first claim on shared memory.
  auto isEpilogue = [](const Group &group) {
    return group.loads.front().producer == Role::EpilogueLoad;
  };
  SmallVector<Group> epilogue = llvm::filter_to_vector(groups, isEpilogue);
  llvm::erase_if(groups, isEpilogue);
  llvm::append_range(groups, epilogue);
  return groups;
}

static void formChannel(Group &group, bool isElastic, OpBuilder &declare,
                        const tile::FactAnalysis &facts, Duties &duties) {
  SmallVector<std::string> names;
  SmallVector<Value> rings;
  for (StagedLoad &staged : group.loads) {
    names.push_back(tile::getViewName(staged.load.getView()));
    rings.push_back(AllocOp::create(declare, staged.load.getLoc(), staged.type,
                                    names.back()));
  }
  OpBuilder builder(group.loads.back().load);
  Location loc = group.loads.back().load.getLoc();
  auto channel =
      ChannelOp::create(declare, loc, llvm::join(names, ".") + ".slots", 1);
  channel.setElastic(isElastic);

  auto free = AcquireOp::create(builder, loc, channel);
  bool awaitsCopies = false;
  for (auto [staged, ring] : llvm::zip_equal(group.loads, rings)) {
    fillStage(builder, staged, StageOp::create(builder, loc, ring, free),
              facts);
    auto copy = dyn_cast<CopyOp>(builder.getInsertionPoint()->getPrevNode());
    awaitsCopies |= copy && copy.getAsync() && staged.share &&
                    isReadByTensorCores(staged.share);
  }
  if (awaitsCopies)
    AwaitCopiesOp::create(builder, loc);
  CommitOp::create(builder, loc, channel, free, /*bytes=*/nullptr);
  for (Operation &op :
       llvm::make_range(free->getIterator(), builder.getInsertionPoint()))
    duties[&op] = group.loads.front().producer;

  auto full = WaitOp::create(builder, loc, channel);
  // Whoever overwrites the memory later must know that it has been read.
  if (llvm::any_of(group.loads, [](const StagedLoad &staged) {
        return findConflict(staged.load, [](Operation *) { return true; });
      }))
    duties[full] = Role::Compute;
  for (auto [staged, ring] : llvm::zip_equal(group.loads, rings)) {
    Value stage = StageOp::create(builder, loc, ring, full);
    if (staged.share) {
      staged.share.replaceAllUsesWith(stage);
      staged.share.erase();
    }
    tile::LoadOp load = staged.load;
    if (!load->use_empty())
      load.replaceAllUsesWith(ReadOp::create(builder, load.getLoc(),
                                             load.getType(), stage,
                                             ValueRange())
                                  .getResult());
  }
  if (llvm::any_of(group.loads,
                   [](const StagedLoad &staged) { return staged.share; }))
    builder.setInsertionPointAfter(group.lastUser);
  ReleaseOp::create(builder, loc, channel);
  for (StagedLoad &staged : group.loads)
    staged.load.erase();
}

/// A ring lasts for the whole kernel, whereas scratch is reused. So however
/// many loads a kernel has, their first stages take only half of the shared
/// memory.
static void dropSurplusGroups(SmallVector<Group> &groups,
                              const target::Target &target) {
  int64_t used = 0;
  llvm::erase_if(groups, [&](Group &group) {
    int64_t bytes = 0;
    for (const StagedLoad &staged : group.loads)
      bytes += staged.type.getSizeInBytes();
    if (used == 0 || used + bytes <= target.sharedBytesPerBlock / 2) {
      used += bytes;
      return false;
    }
    for (StagedLoad &staged : group.loads)
      emitRemark(staged.load.getLoc(), "this load cannot run ahead, because "
                                       "earlier ones took the shared memory");
    return true;
  });
}

void tile_gpu::formLoadChannels(tile::KernelOp kernel, OpBuilder &declare,
                                Duties &duties) {
  tile::FactAnalysis facts(kernel);
  SmallVector<Group> groups = findGroups(kernel, facts);
  dropSurplusGroups(groups, getTarget(kernel));
  auto getLoopDepth = [](const Group &group) -> int64_t {
    const StagedLoad &first = group.loads.front();
    return first.producer == Role::EpilogueLoad
               ? -1
               : std::ssize(getProgramLoops(first.load));
  };
  int64_t deepest = 0;
  for (const Group &group : groups)
    deepest = std::max(deepest, getLoopDepth(group));
  for (Group &group : groups)
    formChannel(group, getLoopDepth(group) == deepest, declare, facts, duties);
}
