//===- OrderBlocks.cpp - An order for blocks of unequal length ------------===//

#include "tile/Analysis/BlockVariance.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ORDERBLOCKSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static bool hasProducts(Operation *op) {
  return containsOp<tile::MmaOp, tile::MmaScaledOp>(op);
}

/// Whether blocks that differ only along y load a matrix in common.
static bool sharesLoadsAlongY(tile::KernelOp kernel) {
  auto variance = BlockVariance::alongAxis(kernel, 1);
  auto isShared = [&](tile::LoadOp load) -> WalkResult {
    return failure(load.getType().getRank() >= 2 &&
                   !variance.varies(load->getOperands()));
  };
  return kernel.walk(isShared).wasInterrupted();
}

/// Whether a loop of products makes more trips at one end of axis x. A loop
/// over a block's own share of K has two bounds that move together.
static bool isUnevenAlongX(tile::KernelOp kernel) {
  auto variance = BlockVariance::alongAxis(kernel, 0);
  auto isUneven = [&](scf::ForOp loop) -> WalkResult {
    return failure(hasProducts(loop) &&
                   variance.varies(loop.getLowerBound()) !=
                       variance.varies(loop.getUpperBound()));
  };
  return kernel.walk(isUneven).wasInterrupted();
}

/// Permutes the logical blocks. A launch has fewer than 2^31, so 32 bits do.
static void balance(tile::KernelOp kernel) {
  SmallVector<tile::BlockIdOp> oldIds;
  kernel.walk([&](tile::BlockIdOp id) { oldIds.push_back(id); });
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      kernel.getLoc(), &kernel.getBodyRegion().front());
  auto narrow = [&](Value value) -> Value {
    return arith::IndexCastUIOp::create(builder, builder.getI32Type(), value);
  };
  auto add = [&](Value lhs, Value rhs) -> Value {
    return arith::AddIOp::create(builder, lhs, rhs);
  };
  auto subtract = [&](Value lhs, Value rhs) -> Value {
    return arith::SubIOp::create(builder, lhs, rhs);
  };
  auto divide = [&](Value value, Value divisor) {
    Value quotient = arith::DivUIOp::create(builder, value, divisor);
    Value remainder = arith::RemUIOp::create(builder, value, divisor);
    return std::pair(quotient, remainder);
  };
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(builder, value, 32);
  };

  std::array<Value, 3> counts;
  Value linear = number(0);
  Value total = number(1);
  for (int axis : {2, 1, 0}) {
    counts[axis] = narrow(tile::BlockCountOp::create(builder, axis));
    Value id = narrow(tile::BlockIdOp::create(builder, axis));
    linear = add(arith::MulIOp::create(builder, linear, counts[axis]), id);
    total = arith::MulIOp::create(builder, total, counts[axis]);
  }

  // In each two waves, a physical block takes two neighbours. If the second
  // wave is not full, only the first `pairs` of them do.
  Value wave = narrow(PhysicalCountOp::create(builder));
  auto [numWaves, own] = divide(linear, wave);
  Value isSecond = divide(numWaves, number(2)).second;
  Value first =
      arith::MulIOp::create(builder, subtract(numWaves, isSecond), wave);
  Value pairs = arith::MaxSIOp::create(
      builder, subtract(subtract(total, first), wave), number(0));
  Value place = add(own, arith::MinUIOp::create(builder, own, pairs));
  auto [row, turn] = divide(add(add(first, place), isSecond), counts[0]);

  // Neighbours lie equally far from the two ends of x. Every other row runs
  // backwards, so that two middles that have no partner meet.
  Value last = subtract(counts[0], number(1));
  auto chooseByParity = [&](Value value, Value ifEven, Value ifOdd) -> Value {
    Value isOdd = arith::TruncIOp::create(builder, builder.getI1Type(), value);
    return arith::SelectOp::create(builder, isOdd, ifOdd, ifEven);
  };
  turn = chooseByParity(row, turn, subtract(last, turn));
  Value distance = divide(turn, number(2)).first;
  Value x = chooseByParity(turn, subtract(last, distance), distance);
  auto [z, y] = divide(row, counts[1]);
  std::array<Value, 3> ids = {x, y, z};
  for (Value &id : ids)
    id = arith::IndexCastUIOp::create(builder, builder.getIndexType(), id);
  for (tile::BlockIdOp id : oldIds) {
    id.replaceAllUsesWith(ids[id.getAxis()]);
    id.erase();
  }
}

namespace {
struct OrderBlocksPass : tile_gpu::impl::OrderBlocksPassBase<OrderBlocksPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (hasRoles(kernel) || hasForeignLauncher(kernel) ||
        containsOp<PhysicalIdOp, PhysicalCountOp>(kernel))
      return;
    Schedule schedule = Schedule::of(kernel);
    // Teams count physical blocks in another way than their loader does.
    if (schedule.teams > 1 || schedule.multicast > 0) {
      if (std::exchange(schedule.balance, std::nullopt) == 1)
        emitRemark(kernel.getLoc(), "the blocks are not balanced, because the "
                                    "schedule has teams or multicast");
      return schedule.attachTo(kernel);
    }
    if (!schedule.balance && schedule.groupM.value_or(0) == 0 &&
        schedule.persistent != 0 && schedule.launchControl != 1 &&
        isUnevenAlongX(kernel))
      schedule.balance = 1;
    if (schedule.balance == 1)
      balance(kernel);
    else if (!hasProducts(kernel) || sharesLoadsAlongY(kernel))
      return;
    schedule.groupM = schedule.groupM.value_or(0);
    schedule.attachTo(kernel);
  }
};
} // namespace
