//===- RotateLoop.cpp - Part of a loop, one trip later --------------------===//

#include "RotateLoop.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// Emits trips of a loop. Between two of them, the state is the loop's carried
/// values and then the `handed` ones.
class Rotator {
public:
  Rotator(scf::ForOp loop, const Rotation &rotation)
      : loop(loop), rotation(rotation) {
    for (Operation *op : rotation.order)
      if (rotation.late.contains(op))
        for (Value operand : op->getOperands())
          if (!loop.isDefinedOutsideOfLoop(operand) && !isLate(operand))
            handed.insert(operand);
  }

  /// Takes a `state` without handed values for the first trip, and gives one
  /// for the end, which has no `position`.
  SmallVector<Value> emitTrip(OpBuilder &builder, Value position,
                              ValueRange state, bool isFirst) {
    IRMapping early, late;
    early.map(loop.getRegionIterArgs(), state);
    early.map(loop.getInductionVar(), position);
    late.map(loop.getRegionIterArgs(), state);
    late.map(handed, state.drop_front(loop.getNumResults()));
    for (Operation *op : rotation.order) {
      if (!rotation.late.contains(op)) {
        if (position)
          builder.clone(*op, early);
      } else if (!isFirst) {
        builder.clone(*op, late);
        // What the previous trip yields only now is this trip's carried value.
        for (auto [carried, yielded] :
             llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues()))
          if (yielded.getDefiningOp() == op)
            early.map(carried, late.lookup(yielded));
      }
    }

    SmallVector<Value> next;
    for (auto [yielded, old] : llvm::zip(loop.getYieldedValues(), state)) {
      if (isLate(yielded))
        next.push_back(isFirst ? old : late.lookup(yielded));
      else
        next.push_back(position ? early.lookupOrDefault(yielded) : old);
    }
    if (position)
      for (Value value : handed)
        next.push_back(early.lookup(value));
    return next;
  }

private:
  /// Whether a late operation gives `value`, or for a carried one its next.
  bool isLate(Value value) {
    if (auto carried = dyn_cast<BlockArgument>(value))
      if (OpOperand *yielded = loop.getTiedLoopYieldedValue(carried))
        value = yielded->get();
    return rotation.late.contains(value.getDefiningOp());
  }

  scf::ForOp loop;
  const Rotation &rotation;
  /// What the late operations need of their trip's early ones.
  SetVector<Value> handed;
};
} // namespace

scf::ForOp tile_gpu::rotateLoop(scf::ForOp loop, const Rotation &rotation) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value makesTrips = makesTrip(builder, loop, loop.getLowerBound());
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), makesTrips,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());

  Rotator rotator(loop, rotation);
  builder.setInsertionPointToStart(branch.thenBlock());
  SmallVector<Value> state = rotator.emitTrip(
      builder, loop.getLowerBound(), loop.getInitArgs(), /*isFirst=*/true);
  Value second =
      arith::AddIOp::create(builder, loop.getLowerBound(), loop.getStep());
  auto rotated = scf::ForOp::create(
      builder, second, loop.getUpperBound(), loop.getStep(), state,
      [&](OpBuilder &body, Location loc, Value position, ValueRange carried) {
        scf::YieldOp::create(
            body, loc,
            rotator.emitTrip(body, position, carried, /*isFirst=*/false));
      },
      loop.getUnsignedCmp());
  scf::YieldOp::create(builder, rotator.emitTrip(builder, /*position=*/{},
                                                 rotated.getResults(),
                                                 /*isFirst=*/false));
  loop->replaceAllUsesWith(branch);
  loop.erase();
  return rotated;
}
