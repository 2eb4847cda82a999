//===- GatherChannels.cpp - Gathered operands as slots of channels --------===//

#include "FormChannels.h"
#include "Operand.h"
#include "Runs.h"
#include "Slice.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Analysis/SharedMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static int getRowAxis(ShareOp share) {
  return share.getType().getLayout().getDigits()[0].axis;
}

/// Whether each run of `gather` lies side by side in memory.
static bool takesWholeRuns(tile::GatherOp gather, int axis, Runs &runs) {
  std::optional<int> unitAxis = tile::getUnitStrideAxis(gather.getView());
  for (auto [viewAxis, indices] : llvm::enumerate(gather.getIndices()))
    if (runs.classify(indices, axis) != (unitAxis == static_cast<int>(viewAxis)
                                             ? Runs::Kind::Counting
                                             : Runs::Kind::Uniform))
      return false;
  return !gather.getMask() ||
         runs.classify(gather.getMask(), axis) == Runs::Kind::Uniform;
}

/// The longest runs that an asynchronous copy can move, or 0.
static int64_t findWidth(tile::GatherOp gather, ShareOp share,
                         const tile::FactAnalysis &facts) {
  if (!tile::getUnitStrideAxis(gather.getView()))
    return 0;
  int64_t elementBytes = share.getType().getElementBits() / 8;
  int axis = getRowAxis(share);
  for (int64_t width =
           std::gcd(facts.getRunWidth(gather.getView(), target::maxAccessBytes),
                    gather.getType().getDimSize(axis));
       width * elementBytes >= target::minAsyncCopyBytes; width /= 2)
    if (Runs runs(width, facts); takesWholeRuns(gather, axis, runs))
      return width;
  return 0;
}

static std::optional<StringRef> findObstacle(tile::GatherOp gather,
                                             ShareOp share) {
  if (Value other = gather.getOther()) {
    if (auto splat = other.getDefiningOp<tile::SplatOp>())
      other = splat.getValue();
    Attribute fill;
    if (!matchPattern(other, m_Constant(&fill)) || !hasZeroBits(fill))
      return "they can only fill with zero";
  }
  Slice needed, control;
  needed.add(gather);
  control.add(gather->getParentOp());
  if (!needed.canRunAhead() || control.needsComputeWarps())
    return "the gather depends on what its block computes or stores";
  if (SharedMemoryMap(getKernel(share)).size +
          share.getType().getSizeInBytes() >
      getTarget(share).sharedBytesPerBlock / 2)
    return "other loads took the shared memory";
  return std::nullopt;
}

/// The operands of a gathering `tile_gpu.copy`.
static SmallVector<Value> indexRuns(ImplicitLocOpBuilder &builder,
                                    tile::GatherOp gather, int axis,
                                    int64_t width,
                                    const tile::FactAnalysis &facts) {
  auto fill = [&](Value like, int64_t value) -> Value {
    Value scalar = arith::ConstantOp::create(
        builder, builder.getIntegerAttr(getElementTypeOrSelf(like), value));
    return tile::SplatOp::create(builder, like.getType(), scalar);
  };
  Runs runs(width, facts);
  SmallVector<Value> all;
  for (Value indices : gather.getIndices()) {
    Value &firsts = all.emplace_back(runs.getFirsts(indices, axis));
    if (runs.classify(indices, axis) != Runs::Kind::Counting)
      continue;
    firsts = arith::ShRSIOp::create(builder, firsts,
                                    fill(firsts, llvm::Log2_64(width)));
    // A run that is masked off moves out of the view.
    if (gather.getMask())
      firsts = arith::SelectOp::create(builder,
                                       runs.getFirsts(gather.getMask(), axis),
                                       firsts, fill(firsts, -1));
  }
  return all;
}

static void formChannel(tile::GatherOp gather, ShareOp share, int64_t width,
                        OpBuilder &declare, const tile::FactAnalysis &facts,
                        Duties &duties) {
  ImplicitLocOpBuilder builder(gather.getLoc(), gather);
  BufferType type = share.getType();
  std::string name = tile::getViewName(gather.getView());
  Value ring = AllocOp::create(declare, gather.getLoc(), type, name);
  auto channel =
      ChannelOp::create(declare, gather.getLoc(), name + ".slots", 1);
  channel.setElastic(true);
  SmallVector<Value> runs =
      indexRuns(builder, gather, getRowAxis(share), width, facts);

  auto free = AcquireOp::create(builder, channel);
  Value stage = StageOp::create(builder, ring, free);
  if (type.isPadded(0) || type.isPadded(1))
    ClearOp::create(builder, stage);
  CopyOp::create(builder, gather.getView(), /*offsets=*/ValueRange(), runs,
                 stage, /*fill=*/nullptr, width,
                 /*async=*/true, /*skips_padding=*/false);
  if (isReadByTensorCores(share))
    AwaitCopiesOp::create(builder);
  CommitOp::create(builder, channel, free, /*bytes=*/nullptr);
  for (Operation &op :
       llvm::make_range(free->getIterator(), builder.getInsertionPoint()))
    duties[&op] = usesTensorMemory(getKernel(share)) ? Role::Copy : Role::Load;

  Operation *lastUser = findLastUser(share);
  share.replaceAllUsesWith(
      StageOp::create(builder, ring, WaitOp::create(builder, channel))
          .getResult());
  builder.setInsertionPointAfter(lastUser);
  ReleaseOp::create(builder, channel);
  share.erase();
  gather.erase();
}

void tile_gpu::formGatherChannels(tile::KernelOp kernel, OpBuilder &declare,
                                  Duties &duties) {
  SmallVector<ShareOp> shares;
  kernel.walk([&](ShareOp share) {
    auto gather = share.getValue().getDefiningOp<tile::GatherOp>();
    if (gather && gather->hasOneUse() &&
        gather->getBlock() == share->getBlock() &&
        !getProgramLoops(gather).empty() &&
        llvm::all_of(share->getUsers(), llvm::IsaPred<MmaOp>) &&
        share.getType().getLayout().getPanels(share.getType().getElementBits()))
      shares.push_back(share);
  });
  for (ShareOp share : shares) {
    auto gather = share.getValue().getDefiningOp<tile::GatherOp>();
    tile::FactAnalysis facts(kernel);
    int64_t width = findWidth(gather, share, facts);
    if (std::optional<StringRef> obstacle =
            width == 0 ? "the indices are not known to take aligned runs of 4 "
                         "bytes or more"
                       : findObstacle(gather, share))
      emitRemark(gather.getLoc(), "asynchronous copies are not used, because ")
          << *obstacle;
    else
      formChannel(gather, share, width, declare, facts, duties);
  }
}
