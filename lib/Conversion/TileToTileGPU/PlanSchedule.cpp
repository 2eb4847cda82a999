//===- PlanSchedule.cpp - Choosing warps, split and block order -----------===//

#include "InvariantLoads.h"
#include "PairBlocks.h"
#include "SplitK.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Conversion/TileToTileGPU/RegisterBudget.h"
#include "tile/Conversion/TileToTileGPU/Sharing.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include <cmath>

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PLANSCHEDULEPASS
#include "tile/Conversion/TileToTileGPU/TileToTileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {

/// One way to split a kernel's products among groups of warps.
struct Split {
  Split(ArrayRef<Product> products, const Schedule &schedule);

  bool fits() const { return largest + reservedRegisters <= budget; }

  /// Lower is better. On a tie, two warpgroups win: one can issue while the
  /// other waits. Then wide instructions win: they read the least, and whole
  /// rows can stay in registers as operands.
  auto getRank() const {
    return std::tuple(!fits(), warps % target::warpsPerWarpgroup != 0,
                      total + reservedRegisters > budget,
                      fits() ? cycles : largest - budget,
                      std::abs(warps * schedule.teams.value_or(1) *
                                   schedule.occupancy.value_or(1) -
                               2 * target::warpsPerWarpgroup),
                      narrowing, schedule.splitN);
  }

  Schedule schedule;
  int64_t warps = 0;
  int64_t cycles = 0;
  /// Among how many the instructions' columns are split, over all products.
  int64_t narrowing = 0;
  /// Registers per thread: for one product, and for all accumulators.
  int64_t largest = 0, total = 0;
  int64_t budget = 0;
  const Product *largestProduct = nullptr;
};

struct PlanSchedulePass
    : tile_gpu::impl::PlanSchedulePassBase<PlanSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(setTarget(kernel, target)))
      return signalPassFailure();
    if (hasRoles(kernel))
      return;
    if (failed(tile::specialize(kernel, {})) ||
        failed(tile::unpackViews(kernel)))
      return signalPassFailure();
    tile::simplify(kernel);
    if (failed(planSchedule(kernel)))
      signalPassFailure();
  }
};

} // namespace

Split::Split(ArrayRef<Product> products, const Schedule &schedule)
    : schedule(schedule), warps(schedule.warps.value_or(0)) {
  constexpr int64_t registersBesideInstruction = 26;
  int64_t widest = 0;
  for (const Product &product : products) {
    Product::Plan plan = product.plan(schedule);
    cycles += plan.cycles;
    narrowing += plan.tiling.splitN;
    if (product.route.atom->family == target::MmaFamily::Warpgroup)
      widest =
          std::max(widest, plan.tiling.n / 2 + (plan.isLhsInRegisters ? 4 : 0));
    if (!isa_and_present<tile::MmaOp, tile::MmaScaledOp>(
            product.getAcc().getDefiningOp()))
      total += plan.sumRegisters;
    if (plan.sumRegisters + plan.otherRegisters > largest) {
      largest = plan.sumRegisters + plan.otherRegisters;
      largestProduct = &product;
    }
  }
  RegisterBudget registers(getTarget(largestProduct->op),
                           warps * schedule.teams.value_or(1),
                           /*loadsThroughRegisters=*/false);
  budget = registers.compute;
  // ptxas fits each instruction into the registers that a thread starts with.
  if (widest + registersBesideInstruction > registers.atLaunch && fits()) {
    largest = widest + registersBesideInstruction - reservedRegisters;
    budget = registers.atLaunch;
  }
}

/// The group height at which a wave of blocks covers a square of the result,
/// and so loads the fewest distinct operand tiles. An operand that a multicast
/// fetches counts half.
static int64_t chooseGroup(RankedTensorType result, const Schedule &schedule) {
  constexpr double blocksPerWave = 128;
  double square = blocksPerWave;
  for (int64_t axis : schedule.getMulticastAxes())
    square *= axis == 0 ? 0.5 : 2;
  return std::lround(
      std::sqrt(square * static_cast<double>(result.getDimSize(1)) /
                static_cast<double>(result.getDimSize(0))));
}

static LogicalResult planProducts(tile::KernelOp kernel,
                                  ArrayRef<Product> products,
                                  Schedule &schedule) {
  // A split counts groups of as many warps as the widest instruction takes.
  int64_t groupWarps = 1;
  for (const Product &product : products)
    groupWarps = std::max(groupWarps, product.route.atom->numWarps);
  // One warpgroup of the block is kept for loading.
  int64_t maxGroups =
      (getTarget(kernel).getMaxWarps() - target::warpsPerWarpgroup) /
      groupWarps / schedule.teams.value_or(1);
  std::optional<Split> best;
  for (int64_t splitM = 1; splitM <= maxGroups; ++splitM) {
    for (int64_t splitN = 1; splitM * splitN <= maxGroups; ++splitN) {
      Schedule candidate = schedule;
      candidate.splitM = splitM;
      candidate.splitN = splitN;
      candidate.warps = groupWarps * splitM * splitN;
      if (schedule.splitM.value_or(splitM) != splitM ||
          schedule.splitN.value_or(splitN) != splitN ||
          (schedule.warps && schedule.warps != candidate.warps))
        continue;
      Split split(products, candidate);
      if (!best || split.getRank() < best->getRank())
        best = split;
    }
  }
  if (!best)
    return emitError(kernel.getLoc())
           << "no split has the forced schedule "
           << kernel->getAttr(scheduleAttrName) << ": warps must be "
           << groupWarps << " * split_m * split_n, and at most "
           << maxGroups * groupWarps;

  RankedTensorType result = best->largestProduct->getType();
  if (!best->fits())
    return emitOverfull(kernel, best->largestProduct->op->getLoc())
           << "a " << result.getDimSize(0) << "x" << result.getDimSize(1)
           << " accumulator on " << best->warps << " warps needs "
           << best->largest << " + " << reservedRegisters
           << " registers per thread, but the limit is " << best->budget
           << "; use a smaller tile or another split";
  schedule = best->schedule;
  schedule.persistent = schedule.persistent.value_or(1);
  schedule.groupM = schedule.groupM.value_or(chooseGroup(result, schedule));
  return success();
}

static LogicalResult planElementwise(tile::KernelOp kernel,
                                     Schedule &schedule) {
  int64_t elements = 1;
  Location loc = kernel.getLoc();
  kernel.walk([&](Operation *op) {
    for (Type type : op->getResultTypes()) {
      auto tile = dyn_cast<RankedTensorType>(type);
      if (tile && tile.getNumElements() > elements) {
        elements = tile.getNumElements();
        loc = op->getLoc();
      }
    }
  });
  // Enough elements to keep several wide loads in flight. Each warp repeats the
  // end of a reduction, so those go beyond one warpgroup only at twice as many.
  bool combines = containsOp<tile::ReduceOp, tile::ScanOp>(kernel);
  int64_t elementsPerWarp = 32 * layout::lanesPerWarp;
  if (combines && elements > elementsPerWarp * target::warpsPerWarpgroup)
    elementsPerWarp *= 2;
  auto wanted = static_cast<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeilSigned(elements, elementsPerWarp)));
  int64_t fewest = combines ? 2 : target::warpsPerWarpgroup;
  // Claiming blocks takes a warp of its own.
  int64_t most =
      getTarget(kernel).getMaxWarps() / (schedule.launchControl == 1 ? 2 : 1);
  int64_t warps = schedule.warps.value_or(std::clamp(wanted, fewest, most));
  int64_t limit = maxElementsPerThread * layout::lanesPerWarp * warps;
  if (elements > limit)
    return emitOverfull(kernel, loc)
           << "a tile has " << elements << " elements, but " << warps
           << " warps can hold at most " << limit << "; use a smaller tile";
  schedule.warps = warps;
  schedule.persistent = schedule.persistent.value_or(0);
  schedule.groupM = schedule.groupM.value_or(0);
  return success();
}

/// Settles what forced fields cannot change about the physical grid.
static LogicalResult planGrid(tile::KernelOp kernel, Schedule &schedule) {
  if (schedule.launchControl == 1 &&
      !getTarget(kernel).has(target::LaunchControl))
    return emitError(kernel.getLoc())
           << "schedule.launch_control is 1, but "
           << StringRef(getTarget(kernel).name) << " cannot claim blocks";
  // Each physical block has a workspace, so there must be few.
  if (containsOp<tile::WorkspaceOp>(kernel)) {
    if (Schedule forced = Schedule::of(kernel);
        forced.persistent == 0 || forced.launchControl == 1)
      emitRemark(kernel.getLoc(), "the blocks are persistent in spite of the "
                                  "schedule, because each has a workspace");
    schedule.persistent = 1;
    schedule.launchControl.reset();
  }
  if (schedule.launchControl == 1)
    schedule.persistent = 0;
  return success();
}

/// Refuses the ways to share work that the kernel does not allow, and applies
/// what follows from the others.
static LogicalResult planSharing(tile::KernelOp kernel,
                                 ArrayRef<Product> products,
                                 Schedule &schedule) {
  std::optional<int64_t> forced = Schedule::of(kernel).persistent;
  auto refuse = [&](StringRef field, int64_t persistent,
                    std::optional<StringRef> obstacle) {
    if (!obstacle && forced.value_or(persistent) != persistent)
      obstacle = persistent == 1 ? "schedule.persistent is 0"
                                 : "schedule.persistent is 1";
    if (obstacle)
      emitError(kernel.getLoc())
          << "schedule." << field << " is not possible, because " << *obstacle;
    schedule.persistent = persistent;
    return obstacle.has_value();
  };
  if ((schedule.teams > 1 &&
       refuse("teams", /*persistent=*/1, findTeamObstacle(kernel, products))) ||
      (schedule.multicast > 0 &&
       refuse("multicast", /*persistent=*/1,
              findMulticastObstacle(kernel, products))))
    return failure();
  bool sharesAcrossBlocks = schedule.teams > 1 || schedule.multicast > 0;

  if (schedule.splitK.value_or(1) == 1 || containsOp<ClusterSumOp>(kernel))
    return success();
  if (refuse("split_k", /*persistent=*/0,
             sharesAcrossBlocks ? "the schedule has teams or multicast"
                                : findSplitKObstacle(kernel, products)))
    return failure();
  splitTrips(cast<scf::ForOp>(products.front().op->getParentOp()),
             *schedule.splitK);
  return success();
}

LogicalResult tile_gpu::setTarget(tile::KernelOp kernel, StringRef name) {
  if (name.empty())
    return success();
  const target::Target *found = target::findTarget(name);
  if (!found)
    return emitError(kernel.getLoc(), target::describeUnknownTarget(name));
  kernel->setAttr(targetAttrName,
                  StringAttr::get(kernel.getContext(), found->name));
  return success();
}

LogicalResult tile_gpu::planSchedule(tile::KernelOp kernel) {
  if (containsOp<tile::MmaOp, tile::MmaScaledOp>(kernel))
    markInvariantLoads(kernel);
  FailureOr<std::vector<Product>> products = Product::findAll(kernel);
  if (failed(products) || failed(pairBlocks(kernel, *products)))
    return failure();

  Schedule schedule = Schedule::of(kernel);
  if (!products->empty() && failed(planProducts(kernel, *products, schedule)))
    return failure();
  if (failed(planElementwise(kernel, schedule)) ||
      failed(planGrid(kernel, schedule)) ||
      failed(planSharing(kernel, *products, schedule)))
    return failure();
  schedule.attachTo(kernel);
  return success();
}
