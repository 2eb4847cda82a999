//===- FormBlockLoop.cpp - Logical blocks as trips of a loop --------------===//

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_FORMBLOCKLOOPPASS
#include "tile/Conversion/TileToTileGPU/TileToTileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

using Triple = std::array<Value, 3>;

/// The coordinates of logical block `linear`. A launch has fewer than 2^31
/// blocks, so 32 bits do, and divide several times faster than 64.
static Triple getBlockIds(ImplicitLocOpBuilder &builder, Value linear,
                          const Triple &counts, int64_t group) {
  auto narrow = [&](Value value) -> Value {
    return arith::IndexCastUIOp::create(builder, builder.getI32Type(), value);
  };
  auto widen = [&](Value value) -> Value {
    return arith::IndexCastUIOp::create(builder, builder.getIndexType(), value);
  };
  auto divide = [&](Value value, Value divisor) {
    Value quotient = arith::DivUIOp::create(builder, value, divisor);
    Value remainder = arith::RemUIOp::create(builder, value, divisor);
    return std::pair(quotient, remainder);
  };
  Value countX = narrow(counts[0]);
  Value countY = narrow(counts[1]);
  if (group == 0) {
    auto [row, x] = divide(narrow(linear), countX);
    auto [z, y] = divide(row, countY);
    return {widen(x), widen(y), widen(z)};
  }

  auto [z, inPlane] =
      divide(narrow(linear), arith::MulIOp::create(builder, countX, countY));
  Value height = arith::MinUIOp::create(
      builder, countX, arith::ConstantIntOp::create(builder, group, 32));
  auto [index, inGroup] =
      divide(inPlane, arith::MulIOp::create(builder, height, countY));
  Value firstX = arith::MulIOp::create(builder, index, height);
  // The last group may be lower than the others.
  auto [y, dx] = divide(
      inGroup,
      arith::MinUIOp::create(builder, height,
                             arith::SubIOp::create(builder, countX, firstX)));
  // Every other group runs backwards, and so starts on what the cache still
  // has.
  Value last = arith::SubIOp::create(
      builder, countY, arith::ConstantIntOp::create(builder, 1, 32));
  Value backwards = arith::SubIOp::create(builder, last, y);
  Value isOdd = arith::TruncIOp::create(builder, builder.getI1Type(), index);
  y = arith::SelectOp::create(builder, isOdd, backwards, y);
  return {widen(arith::AddIOp::create(builder, firstX, dx)), widen(y),
          widen(z)};
}

/// The same where the physical grid is the logical one.
static Triple getPhysicalIds(ImplicitLocOpBuilder &builder) {
  Triple ids;
  for (auto [axis, id] : llvm::enumerate(ids)) {
    auto op = PhysicalIdOp::create(builder);
    op->setAttr(gridAxisAttrName,
                builder.getIndexAttr(static_cast<int64_t>(axis)));
    id = op;
  }
  return ids;
}

/// Turns the `id` of a pair of neighbours into that of this block, of `count`.
/// A neighbour that the grid lacks repeats the last block, but stores nothing.
static Value chooseNeighbour(ImplicitLocOpBuilder &builder, Value id,
                             Value count, int64_t rankBit) {
  Value first = arith::MulIOp::create(
      builder, id, arith::ConstantIndexOp::create(builder, 2));
  Value own = arith::AddIOp::create(
      builder, first,
      ClusterRankOp::create(builder, builder.getI64IntegerAttr(rankBit)));
  Value exists =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, own, count);
  builder.getBlock()->walk([&](Operation *op) {
    if (!isa<tile::StoreOp, tile::ScatterOp>(op))
      return;
    OpBuilder guard(op);
    op->moveBefore(scf::IfOp::create(guard, op->getLoc(), exists).thenYield());
  });
  return arith::SelectOp::create(builder, exists, own, first);
}

/// Puts the operations of `block` from `begin` on into a loop over blocks.
static void wrapInBlockLoop(Block &block, Block::iterator begin, Location loc,
                            const Schedule &schedule) {
  ImplicitLocOpBuilder builder(loc, &block, begin);
  Triple counts;
  for (auto [axis, count] : llvm::enumerate(counts))
    count = tile::BlockCountOp::create(builder, axis);
  int64_t group = schedule.groupM.value_or(0);
  SmallVector<int64_t, 2> pairedAxes = schedule.getMulticastAxes();
  Triple unpaired = counts;
  for (int64_t axis : pairedAxes) {
    Value one = arith::ConstantIndexOp::create(builder, 1);
    counts[axis] = arith::ShRUIOp::create(
        builder, arith::AddIOp::create(builder, counts[axis], one), one);
    group = axis == 0 ? (group + 1) / 2 : group;
  }
  Value first = PhysicalIdOp::create(builder);
  Value end, step;
  if (schedule.persistent == 0) {
    // The lowering drops a loop that has exactly one trip.
    step = arith::ConstantIndexOp::create(builder, 1);
    end = arith::AddIOp::create(builder, first, step,
                                arith::IntegerOverflowFlags::nsw);
  } else {
    step = PhysicalCountOp::create(builder);
    end = arith::MulIOp::create(
        builder, arith::MulIOp::create(builder, counts[0], counts[1]),
        counts[2]);
  }
  auto loop = scf::ForOp::create(builder, first, end, step);
  loop->setAttr(blockLoopAttrName, builder.getUnitAttr());
  Block *body = loop.getBody();
  body->getOperations().splice(body->begin(), block.getOperations(), begin,
                               block.end());

  builder.setInsertionPointToStart(body);
  Triple ids =
      hasForeignLauncher(loop)
          ? getPhysicalIds(builder)
          : getBlockIds(builder, loop.getInductionVar(), counts, group);
  for (auto [bit, axis] : llvm::enumerate(pairedAxes))
    ids[axis] = chooseNeighbour(builder, ids[axis], unpaired[axis],
                                static_cast<int64_t>(bit));
  loop.walk([&](tile::BlockIdOp id) {
    id.replaceAllUsesWith(ids[id.getAxis()]);
    id.erase();
  });
}

/// Gives the grid a computation of its own at the start of the kernel, and
/// returns where the rest of the kernel begins.
static Block::iterator hoistGrid(tile::KernelOp kernel) {
  Block &body = kernel.getBodyRegion().front();
  tile::GridOp grid = kernel.getGrid();
  if (!grid)
    return body.begin();
  SetVector<Operation *> slice;
  BackwardSliceOptions options;
  options.inclusive = true;
  options.omitBlockArguments = true;
  (void)getBackwardSlice(grid, &slice, options);

  auto builder = OpBuilder::atBlockBegin(&body);
  IRMapping mapping;
  for (Operation *op : slice)
    builder.clone(*op, mapping);
  grid.erase();
  return std::next(kernel.getGrid()->getIterator());
}

namespace {
struct FormBlockLoopPass
    : tile_gpu::impl::FormBlockLoopPassBase<FormBlockLoopPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (containsOp<PhysicalIdOp>(kernel))
      return;
    Schedule schedule = Schedule::of(kernel);
    if (!hasRoles(kernel)) {
      Block &body = kernel.getBodyRegion().front();
      wrapInBlockLoop(body, hoistGrid(kernel), kernel.getLoc(), schedule);
      // Logical blocks take turns in their physical block's workspace.
      Operation *loop = &body.back();
      loop->walk([&](tile::WorkspaceOp op) { op->moveBefore(loop); });
      return;
    }
    for (RoleOp role : kernel.getOps<RoleOp>())
      wrapInBlockLoop(*role.getBody(), role.getBody()->begin(), role.getLoc(),
                      schedule);
  }
};
} // namespace
