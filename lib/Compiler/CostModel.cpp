//===- CostModel.cpp - How long a launch takes ----------------------------===//
//
// A launch takes waves of blocks, and a trip of a block takes as long as its
// products or its loads do. The figures are cycles, fitted to an H100 and an
// H200.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"

#include "HostExprBuilder.h"
#include "tile/Analysis/BlockVariance.h"
#include "tile/Analysis/FactAnalysis.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Conversion/TileToTileGPU/RegisterBudget.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tilejit::compiler::countBytes;
using tilejit::compiler::HostExprBuilder;
using tilejit::runtime::HostExpr;
using tilejit::target::sectorBytes;
using HostOp = HostExpr::Op;

/// Loading a row of up to `lineBytes` while all multiprocessors load, in tenths
/// of a cycle: if it is a cache line, whole sectors of two lines, or neither.
static constexpr int64_t lineBytes = 128;
static constexpr int64_t lineTenths = 20, sectorTenths = 28,
                         straddleTenths = 35;
/// From asking for a stage to its release; divided among the stages.
static constexpr int64_t cyclesPerRoundTrip = 1250;
/// What loads write to shared memory and wgmma reads there, together.
static constexpr int64_t sharedBytesPerCycle = 152;
/// What an epilogue stores, with the work on each element. It goes slower with
/// a transposed sum, of which a warp has only short rows, and where it must
/// load.
static constexpr int64_t epilogueBytesPerCycle = 9,
                         slowEpilogueBytesPerCycle = 6;
/// Of the work between products, and of library functions among it.
static constexpr int64_t elementsPerCycle = 128, functionsPerCycle = 16;

/// Starting a block. One with products is persistent, and loads ahead.
static constexpr int64_t cyclesPerBlock = 1000, cyclesPerLogicalBlock = 100;
static constexpr int64_t cyclesToStartCluster = 800;
static constexpr int64_t cyclesPerClusterSum = 3600, remoteBytesPerCycle = 32;
/// For a loop whose bounds a launch does not know.
static constexpr int64_t guessedTrips = 8;

static HostExpr max(const HostExpr &lhs, const HostExpr &rhs) {
  return HostExpr::binary(HostOp::MaxS, lhs, rhs);
}
static HostExpr min(const HostExpr &lhs, const HostExpr &rhs) {
  return HostExpr::binary(HostOp::MinS, lhs, rhs);
}
static HostExpr divideUp(const HostExpr &lhs, const HostExpr &rhs) {
  return HostExpr::binary(HostOp::CeilDivS, lhs, max(rhs, 1));
}

int64_t tilejit::compiler::countBytes(Value tile) {
  RankedTensorType type = getTileType(tile.getType());
  return type.getNumElements() * getStorageBits(type.getElementType()) / 8;
}

namespace {
/// Estimates a planned kernel under one schedule.
class Estimator {
public:
  Estimator(tile::KernelOp kernel, ArrayRef<Product> products,
            const Schedule &schedule, ArrayRef<HostExpr> grid);

  HostExpr estimate();

private:
  /// The cycles in loops, which teams take in turn, and the others.
  struct Work {
    HostExpr loops, rest;
  };

  Work estimateRegion(Region &region);
  HostExpr estimateLoad(tile::LoadOp load);
  HostExpr countTrips(scf::ForOp loop);
  int64_t addArithmetic(int64_t products, Region &region) const;
  bool isAfterProducts(Operation *op) const {
    return !productCycles.empty() &&
           llvm::none_of(
               llvm::make_first_range(productCycles),
               [&](Operation *product) { return mayPrecede(op, product); });
  }
  std::optional<HostExpr> describeAxis(Value view, int axis, bool isStride);

  tile::KernelOp kernel;
  Schedule schedule;
  DenseMap<Operation *, int64_t> productCycles, bytesRead;
  /// Of each thread, for all sums and computed operands together.
  int64_t registers = reservedRegisters;
  int64_t storedBytesPerCycle = epilogueBytesPerCycle;
  /// One for each axis along which neighbours share loads.
  SmallVector<BlockVariance, 2> neighbours;
  HostExpr blocks;
  HostExprBuilder exprs;
};
} // namespace

Estimator::Estimator(tile::KernelOp kernel, ArrayRef<Product> products,
                     const Schedule &schedule, ArrayRef<HostExpr> grid)
    : kernel(kernel), schedule(schedule),
      blocks(schedule.cluster.value_or(1) * schedule.splitK.value_or(1)) {
  for (const Product &product : products) {
    Product::Plan plan = product.plan(schedule);
    const target::MmaTiling &tiling = plan.tiling;
    productCycles[product.op] = plan.cycles;
    registers += plan.sumRegisters;
    if (plan.isLhsInRegisters)
      registers += tiling.getLhsLayout().getNumRegisters() *
                   tiling.atom->operandBits / 32;
    if (tiling.atom->family != target::MmaFamily::Warpgroup)
      continue;
    if (product.isSwapped())
      storedBytesPerCycle = slowEpilogueBytesPerCycle;
    // One warpgroup with one accumulator leaves gaps between its instructions.
    if (schedule.teams > 1 && tiling.repeatM * tiling.repeatN == 1)
      productCycles[product.op] += plan.cycles / 2;
    int64_t rows = tiling.n + (plan.isLhsInRegisters ? 0 : tiling.atom->m);
    bytesRead[product.op] = tiling.splitM * tiling.splitN * tiling.repeatM *
                            tiling.repeatN * rows * tiling.getPaddedK() *
                            tiling.atom->operandBits / 8;
  }
  SmallVector<int64_t, 2> paired = schedule.getMulticastAxes();
  for (int64_t axis : paired)
    neighbours.push_back(BlockVariance::alongAxis(kernel, axis));
  for (auto [axis, size] : llvm::enumerate(grid))
    blocks = blocks *
             (llvm::is_contained(paired, axis) ? divideUp(size, 2) * 2 : size);
}

HostExpr Estimator::countTrips(scf::ForOp loop) {
  std::optional<HostExpr> lower = exprs.build(loop.getLowerBound());
  std::optional<HostExpr> upper = exprs.build(loop.getUpperBound());
  std::optional<HostExpr> step = exprs.build(loop.getStep());
  if (!lower || !upper || !step)
    return guessedTrips;
  return divideUp(max(*upper - *lower, 0), *step * schedule.splitK.value_or(1));
}

std::optional<HostExpr> Estimator::describeAxis(Value view, int axis,
                                                bool isStride) {
  if (auto made = view.getDefiningOp<tile::MakeViewOp>())
    return exprs.build(
        (isStride ? made.getStrides() : made.getExtents())[axis]);
  if (auto param = dyn_cast<BlockArgument>(view))
    return (isStride ? HostExpr::stride
                     : HostExpr::extent)(param.getArgNumber(), axis);
  return std::nullopt;
}

/// In tenths of a cycle.
HostExpr Estimator::estimateLoad(tile::LoadOp load) {
  tile::Access access(load);
  std::optional<int> axis = access.getContiguousAxis();
  if (!axis || access.shape.size() != 2)
    return llvm::divideCeilSigned(countBytes(load), lineBytes) * lineTenths;
  // A tile's rows are cut into equal powers of two.
  int64_t rowBytes = access.shape[*axis] * access.getElementBytes();
  HostExpr rows = access.shape[1 - *axis];
  int viewAxis = access.getViewAxis(1 - *axis);
  if (std::optional<HostExpr> extent =
          describeAxis(access.view, viewAxis, /*isStride=*/false))
    rows = min(rows, *extent);
  HostExpr tenths = lineTenths;
  if (std::optional<HostExpr> stride =
          describeAxis(access.view, viewAxis, /*isStride=*/true)) {
    auto misses = [&](int64_t bytes) {
      return HostExpr::binary(HostOp::And, *stride * access.getElementBytes(),
                              bytes - 1);
    };
    tenths = HostExpr::select(
        misses(sectorBytes), straddleTenths,
        HostExpr::select(misses(lineBytes), sectorTenths, lineTenths));
  }
  HostExpr total = rows * tenths * (rowBytes / std::gcd(rowBytes, lineBytes));
  // Rows below a sector share their lines with the next trips.
  if (rowBytes < sectorBytes)
    total = divideUp(total, 4);
  bool isShared = llvm::any_of(neighbours, [&](const BlockVariance &variance) {
    return variance.runsAlike(load);
  });
  return isShared ? divideUp(total, 2) : total;
}

/// The cycles of a trip whose `products` have a reduction between them, such as
/// a softmax. While one warpgroup does that work, others can multiply.
int64_t Estimator::addArithmetic(int64_t products, Region &region) const {
  if (region.getOps<tile::ReduceOp>().empty())
    return products;
  int64_t arithmetic = 0;
  for (Operation &op : region.getOps()) {
    RankedTensorType tile = op.getNumOperands() == 0
                                ? nullptr
                                : getTileType(op.getOperand(0).getType());
    if (tile && isa<FloatType>(tile.getElementType()) &&
        (op.hasTrait<OpTrait::Elementwise>() || isa<tile::ReduceOp>(op)))
      arithmetic +=
          tile.getNumElements() /
          (isLibraryFunction(&op) ? functionsPerCycle : elementsPerCycle);
  }
  int64_t warps = schedule.warps.value_or(1);
  // Warps that share a row wait for each other, and a thread without room for
  // all its tiles at once spills.
  if (schedule.splitN > 1 ||
      registers > RegisterBudget(getTarget(kernel), warps,
                                 /*loadsThroughRegisters=*/false)
                      .compute)
    return 2 * (products + arithmetic);
  int64_t groups = std::max<int64_t>(warps / target::warpsPerWarpgroup, 2);
  return std::max(products, arithmetic) +
         std::min(products, arithmetic) * 2 / groups;
}

Estimator::Work Estimator::estimateRegion(Region &region) {
  int64_t products = 0, reads = 0, stageBytes = 0, others = 0;
  HostExpr loads;
  Work work;
  for (Operation &op : region.getOps()) {
    products += productCycles.lookup(&op);
    reads += bytesRead.lookup(&op);
    auto load = dyn_cast<tile::LoadOp>(op);
    if (load && isAfterProducts(load)) {
      others += countBytes(load) / slowEpilogueBytesPerCycle;
    } else if (load) {
      loads = loads + estimateLoad(load);
      stageBytes += countBytes(load);
    } else if (auto store = dyn_cast<tile::StoreOp>(op)) {
      others += countBytes(store.getValue()) / storedBytesPerCycle;
    }
    auto loop = dyn_cast<scf::ForOp>(op);
    for (Region &inner : op.getRegions()) {
      Work nested = estimateRegion(inner);
      // Either of two arms is as likely as the other.
      if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock())
        nested = {divideUp(nested.loops, 2), divideUp(nested.rest, 2)};
      work = loop ? Work{work.loops +
                             (nested.loops + nested.rest) * countTrips(loop),
                         work.rest}
                  : Work{work.loops + nested.loops, work.rest + nested.rest};
    }
  }
  // A little faster when multiprocessors idle.
  HostExpr all = HostExpr::multiprocessors();
  loads = divideUp(loads * max(min(blocks, all) * 6, all * 5), all * 60);
  if (products != 0) {
    int64_t stages =
        std::clamp<int64_t>(getTarget(kernel).sharedBytesPerBlock * 15 / 16 /
                                std::max<int64_t>(stageBytes, 1),
                            2, 8);
    int64_t busy =
        std::max({addArithmetic(products, region), cyclesPerRoundTrip / stages,
                  (reads + stageBytes) / sharedBytesPerCycle});
    // Products hold two stages, and one more does not cover every late load.
    if (stages <= 3)
      busy += busy / 20;
    // The closer the two are, the more often one waits for the other.
    HostExpr longer = max(busy, loads), shorter = min(busy, loads);
    loads = longer + divideUp(shorter * shorter, longer * 6);
  }
  work.rest = work.rest + loads + others;
  return work;
}

HostExpr Estimator::estimate() {
  auto [loops, rest] = estimateRegion(kernel.getBodyRegion());
  rest =
      rest + (productCycles.empty() ? cyclesPerBlock : cyclesPerLogicalBlock);
  if (int64_t others = schedule.splitK.value_or(1) - 1)
    for (Operation *product : llvm::make_first_range(productCycles))
      rest = rest +
             (cyclesPerClusterSum +
              others * countBytes(product->getResult(0)) / remoteBytesPerCycle);
  // Clusters of more than two leave some multiprocessors over.
  HostExpr usable = HostExpr::multiprocessors();
  if (schedule.splitK > 2 || neighbours.size() > 1)
    usable = divideUp(usable * 10, 11);
  HostExpr waves = divideUp(blocks, usable);
  // Half of an epilogue delays the other team too, and most of the last one
  // shows.
  HostExpr total = schedule.teams == 2 ? waves * (loops + divideUp(rest, 2)) +
                                             divideUp(rest * 3, 4)
                                       : waves * (loops + rest);
  return schedule.multicast > 0 ? total + cyclesToStartCluster : total;
}

HostExpr tilejit::compiler::estimateCycles(tile::KernelOp kernel,
                                           ArrayRef<Product> products,
                                           const Schedule &schedule,
                                           ArrayRef<HostExpr> grid) {
  return Estimator(kernel, products, schedule, grid).estimate();
}
