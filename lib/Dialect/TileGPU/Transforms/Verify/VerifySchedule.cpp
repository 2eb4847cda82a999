//===- VerifySchedule.cpp - Roles, layouts and instructions ---------------===//

#include "Checks.h"
#include "tile/Analysis/TensorCopies.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_VERIFYSCHEDULEPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static LogicalResult verifyRegisters(tile::KernelOp kernel) {
  SmallVector<RoleOp> roles(kernel.getOps<RoleOp>());
  if (llvm::none_of(roles, [](RoleOp role) { return role.getRegisters(); }))
    return success();
  if (!getTarget(kernel).has(target::RegisterTrading))
    return emitError(kernel.getLoc()) << "roles cannot trade registers on "
                                      << StringRef(getTarget(kernel).name);

  // The registers of each warpgroup. All of its warps must ask for the same.
  SmallVector<int64_t> groups;
  for (RoleOp role : roles) {
    int64_t registers = role.getRegisters().value_or(0);
    if (registers < target::minTradedRegisters ||
        registers > target::maxRegistersPerThread ||
        registers % target::registerGranule != 0 ||
        (role.getFirstWarp() % target::warpsPerWarpgroup != 0 &&
         registers != groups.back()))
      return emitError(role.getLoc())
             << "role '" << role.getName() << "' starts at warp "
             << role.getFirstWarp() << " with " << registers
             << " registers; to trade registers, every role must have a "
                "multiple of 8 "
                "from 24 to 248, and as many as the others in its warpgroups";
    groups.resize(
        llvm::divideCeilSigned(role.getFirstWarp() + role.getAllWarps(),
                               target::warpsPerWarpgroup),
        registers);
  }
  int64_t wanted =
      llvm::sum_of(groups) * layout::lanesPerWarp * target::warpsPerWarpgroup;
  // A role that asks for more than the others give up waits for ever.
  int64_t warps = getNumWarps(kernel);
  int64_t pool =
      warps * layout::lanesPerWarp *
      (target::getRegistersAtLaunch(warps, getTarget(kernel).occupancy) /
       target::registerGranule * target::registerGranule);
  if (wanted > pool)
    return emitError(kernel.getLoc())
           << "the roles need " << wanted << " registers, but a block of "
           << warps << " warps has " << pool;
  return success();
}

static LogicalResult verifyRoles(tile::KernelOp kernel) {
  int64_t numRoles = llvm::range_size(kernel.getOps<RoleOp>());
  // Each role has a named barrier, and the block has one.
  if (numRoles == 0 || numRoles >= target::numNamedBarriers)
    return emitError(kernel.getLoc())
           << "the kernel has " << numRoles << " roles, but needs 1 to "
           << target::numNamedBarriers - 1;
  if (getNumWarps(kernel) > getTarget(kernel).getMaxWarps())
    return emitError(kernel.getLoc())
           << "the roles have " << getNumWarps(kernel)
           << " warps, but a block has at most "
           << getTarget(kernel).getMaxWarps();
  if (isPaired(kernel) && !getTarget(kernel).has(target::TensorMemory))
    return emitError(kernel.getLoc()) << "clusters are not implemented on "
                                      << StringRef(getTarget(kernel).name);
  if (isPaired(kernel) && containsOp<tile::WorkspaceOp>(kernel))
    return emitError(kernel.getLoc(), "a cluster cannot have a workspace");
  for (RoleOp role : kernel.getOps<RoleOp>())
    if (role.getLeader() && !isPaired(kernel))
      return role.emitOpError("is a leader's, but the schedule has no cluster");
  return verifyRegisters(kernel);
}

static bool keepsDataInThreads(Operation *op) {
  SmallVector<const layout::RegisterLayout *> layouts;
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())))
    if (const layout::RegisterLayout *layout = getLayout(type))
      layouts.push_back(layout);
  if (actsOnEachElement(op))
    return llvm::all_equal(layouts);
  if (!isa<tile::TransposeOp, tile::BroadcastOp, tile::ReshapeOp, tile::SliceOp,
           tile::ItemOp, tile::PackOp, tile::UnpackOp>(op))
    return true;

  const layout::RegisterLayout &source = *layouts.front();
  const layout::RegisterLayout &result = *layouts.back();
  if (std::optional<Regrouping> groups = Regrouping::of(op)) {
    std::optional<layout::RegisterLayout> needed =
        result.regroup(groups->axis, groups->result, groups->source);
    return needed && needed->hasSameThreads(source);
  }
  ArrayRef<int64_t> from = getTileType(op->getOperand(0).getType()).getShape();
  if (isa<tile::ItemOp>(op))
    return source ==
           layout::RegisterLayout::coalesced({}, 0, 1, source.getNumWarps());
  ArrayRef<int64_t> to = getTileType(op->getResult(0).getType()).getShape();
  if (auto transpose = dyn_cast<tile::TransposeOp>(op))
    return source.transpose(transpose.getPermutation()) == result;
  if (auto slice = dyn_cast<tile::SliceOp>(op)) {
    std::optional<layout::Coord> offsets = getStaticOffsets(slice);
    return offsets && source.slice(*offsets, to) == result;
  }
  if (isa<tile::ReshapeOp>(op))
    return source.reshape(from, to) == result ||
           result.reshape(to, from) == source;
  return result.getBroadcastSource(from, to) == source;
}

static LogicalResult verifyLayouts(Operation *op) {
  auto role = op->getParentOfType<RoleOp>();
  for (Type type : op->getResultTypes()) {
    if (!getTileType(type))
      continue;
    const layout::RegisterLayout *layout = getLayout(type);
    if (!layout)
      return op->emitOpError("has no layout; run --tile-assign-layouts");
    if (layout->getNumWarps() != role.getWarps())
      return op->emitOpError() << "has a layout for " << layout->getNumWarps()
                               << " warps in role '" << role.getName()
                               << "' of " << role.getWarps();
  }

  if (!keepsDataInThreads(op))
    return op->emitOpError("has layouts that would move data between threads");
  return success();
}

/// `run` is how many consecutive elements along a given axis a thread moves.
static LogicalResult verifyVector(Operation *op, const tile::Access &access,
                                  int64_t width, function_ref<int64_t(int)> run,
                                  const tile::FactAnalysis &facts) {
  std::optional<int> axis = access.getContiguousAxis();
  int64_t limit =
      axis ? std::gcd(facts.getVectorWidth(access, target::maxAccessBytes),
                      run(*axis))
           : 1;
  if (limit % width != 0)
    return op->emitOpError() << "moves " << width
                             << " elements at a time, but its layout and the "
                                "facts allow "
                             << limit;
  return success();
}

static LogicalResult verifyVector(Operation *op, const tile::Access &access,
                                  Type tile, const tile::FactAnalysis &facts) {
  return verifyVector(
      op, access, getVectorWidth(op),
      [&](int axis) { return getLayout(tile)->getRegisterRun(axis); }, facts);
}

static LogicalResult verifyRuns(CopyOp copy, int64_t rowElements,
                                const tile::FactAnalysis &facts) {
  int64_t limit = facts.getRunWidth(copy.getView(), target::maxAccessBytes);
  if (limit == 0 || std::gcd(limit, rowElements) % copy.getVector() != 0)
    return copy.emitOpError() << "moves runs of " << copy.getVector()
                              << " elements, but the facts allow " << limit
                              << " and the buffer " << rowElements;
  return success();
}

static LogicalResult verifyTensorCopy(Operation *op, const tile::Access &access,
                                      BufferType buffer,
                                      const tile::FactAnalysis &facts) {
  if (std::optional<std::string> obstacle =
          findTensorMapObstacle(op, access, facts))
    return op->emitOpError("cannot use the copy engine, because ") << *obstacle;
  if (access.getContiguousAxis() != buffer.getLayout().getDigits()[0].axis)
    return op->emitOpError("needs its view and its buffer to be contiguous "
                           "along the same axis");
  return success();
}

static LogicalResult verifyProduct(MmaOp mma) {
  const target::MmaAtom &atom = *mma.getAtom();
  for (bool isLhs : {true, false}) {
    Value scales = mma.getScales(isLhs).value;
    if (scales && !(mma.usesTensorMemory() ? isa<TmemType>(scales.getType())
                                           : isa<BufferType>(scales.getType())))
      return mma.emitOpError()
             << "has " << (isLhs ? "left" : "right")
             << " scales that its instruction cannot read; run "
                "--tile-legalize-scale-layout";
  }
  if (mma.needsPending() && !mma.isAsync())
    return mma.emitOpError(
        "is not pending; run --tile-legalize-accumulator-store");
  if (!getTarget(mma).has(atom.feature))
    return mma.emitOpError() << "uses '" << mma.getInstruction() << "', which "
                             << StringRef(getTarget(mma).name) << " lacks";
  if (mma.usesTensorMemory()) {
    if (!isa<TmemType>(mma.getType()))
      return mma.emitOpError(
          "does not add to tensor memory; run --tile-specialize-warps");
    return success();
  }
  int64_t firstWarp = mma->getParentOfType<RoleOp>().getFirstWarp();
  if (firstWarp % atom.numWarps != 0)
    return mma.emitOpError() << "is in a role that starts at warp " << firstWarp
                             << ", not at a multiple of " << atom.numWarps;
  return success();
}

/// Whether a fence can order the async `copy` before its slot is committed.
static bool isAwaited(CopyOp copy) {
  Operation *next = copy;
  while (next && !isa<AwaitCopiesOp, CommitOp>(next))
    next = next->getNextNode();
  return isa_and_present<AwaitCopiesOp>(next);
}

static target::Feature getNeededFeature(Operation *op) {
  return TypeSwitch<Operation *, target::Feature>(op)
      .Case([](ProxyFenceOp) { return target::TensorMaps; })
      .Case<BeginOp, AwaitOp, DrainOp, TakeTurnOp, PassTurnOp>(
          [](auto) { return target::WarpgroupMma; })
      .Case<ClaimOp, ClaimedOp>([](auto) { return target::LaunchControl; })
      .Case<TmemAllocOp, TmemReserveOp, TmemFenceOp>(
          [](auto) { return target::TensorMemory; })
      .Case([](ClusterRankOp rank) {
        return getClusterSize(rank) > 1 ? target::Baseline
                                        : target::TensorMemory;
      })
      .Default(target::Baseline);
}

static LogicalResult verifyOperation(Operation *op,
                                     const tile::FactAnalysis &facts) {
  if (!getTarget(op).has(getNeededFeature(op)))
    return op->emitOpError("is not implemented on ")
           << StringRef(getTarget(op).name);
  if (isa<AccumulatorOp>(op))
    return op->emitOpError(
        "is not in registers; run --tile-legalize-accumulator-store");
  if (isa<tile::MmaOp, tile::MmaScaledOp, ShareOp, tile::BlockIdOp,
          tile::ConstantOp, tile::ReduceOp, tile::ScanOp, tile::InsertOp,
          tile::ConcatOp>(op) ||
      (isa<tile::PrintOp>(op) &&
       llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)))
    return op->emitOpError("cannot be lowered here");
  if (op->getNumRegions() != 0 &&
      !isa<tile::KernelOp, RoleOp, scf::ForOp, scf::IfOp, scf::WhileOp,
           CombineOp, tile::InlinePtxOp>(op))
    return op->emitOpError("is not control flow of the tile language");
  for (Value result : op->getResults())
    if (isa<BufferType, TmemType, ChannelType, tile::ViewType,
            tile::PointerType>(result.getType()) &&
        !isa<AllocOp, TmemAllocOp, StageOp, ChannelOp, MmaOp, tile::MakeViewOp,
             tile::WorkspaceOp, tile::IntToPtrOp>(op))
      return op->emitOpError("cannot give a buffer, channel or view");
  for (Type type : op->getOperandTypes())
    if (tile::getUnpackedType(type))
      return op->emitOpError("uses packed memory; run --tile-unpack-views");
  if (failed(verifyLayouts(op)))
    return failure();

  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([](MmaOp mma) { return verifyProduct(mma); })
      .Case([&](tile::LoadOp load) {
        return verifyVector(op, tile::Access(load), load.getType(), facts);
      })
      .Case([&](tile::StoreOp store) {
        return verifyVector(op, tile::Access(store), store.getValue().getType(),
                            facts);
      })
      .Case([&](CopyOp copy) -> LogicalResult {
        if (copy.getAsync() && !isAwaited(copy) &&
            isReadByTensorCores(getAlloc(copy.getBuffer())))
          return copy.emitOpError(
              "is async and not awaited, so no fence can order "
              "it before a product that reads descriptors");
        BufferType buffer = copy.getBuffer().getType();
        layout::Digit row = buffer.getLayout().getDigits()[0];
        if (!copy.getRuns().empty())
          return verifyRuns(copy, row.extent, facts);
        return verifyVector(
            op, {copy.getView(), copy.getOffsets(), buffer.getShape()},
            copy.getVector(),
            [&](int axis) { return axis == row.axis ? row.extent : 1; }, facts);
      })
      .Case([&](TmaLoadOp load) {
        BufferType buffer = load.getBuffer().getType();
        return verifyTensorCopy(
            op, {load.getView(), load.getOffsets(), buffer.getShape()}, buffer,
            facts);
      })
      .Case([&](TmaStoreOp store) {
        BufferType buffer = store.getStaging().getType();
        return verifyTensorCopy(
            op, {store.getView(), store.getOffsets(), buffer.getShape()},
            buffer, facts);
      })
      .Case([](ClaimOp claim) -> LogicalResult {
        auto role = claim->getParentOfType<RoleOp>();
        if (role.getWarps() != 1 || role.getLeader() != isPaired(claim))
          return claim.emitOpError(
              "needs a role of one warp, in one block of a cluster");
        return success();
      })
      .Default(success());
}

static LogicalResult verifySchedule(tile::KernelOp kernel) {
  if (failed(verifyRoles(kernel)))
    return failure();
  tile::FactAnalysis facts(kernel);
  WalkResult result = kernel.walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult { return verifyOperation(op, facts); });
  if (result.wasInterrupted() || failed(verifyPendingValues(kernel)) ||
      failed(verifySharing(kernel)) || failed(verifySharedMemory(kernel)) ||
      failed(verifyTensorMemory(kernel)) || failed(verifyOverlap(kernel)))
    return failure();
  for (ChannelOp channel : kernel.getOps<ChannelOp>())
    if (failed(verifyCounts(channel)) || failed(verifyPhases(channel)))
      return failure();
  return success();
}

namespace {
struct VerifySchedulePass
    : tile_gpu::impl::VerifySchedulePassBase<VerifySchedulePass> {
  void runOnOperation() override {
    if (failed(verifySchedule(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
