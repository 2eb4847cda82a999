//===- SplitTrips.cpp - A loop for the usual trips, and one for the others ===//
//
//   for i { A; if c(i) { X } else { Y }; B }
//
// becomes
//
//   while i < end {
//     repeat (trips from i on for which c holds)     { A; X; B; i += step }
//     repeat (trips from i on for which it does not) { A; Y; B; i += step }
//   }
//
// Each lane tests one of the next 32 trips, so that one vote counts them, and
// the inner loops have no test but their counter's.
//
// That takes two copies of the body, whether the unusual trips come first, last
// or both. It is done on the program of one thread, where a role's places in
// its channels are plain variables that pass from one loop into the next.
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"
#include "Lowering.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Adds the operations of `loop` that compute `value`. Fails unless they need
/// only its counter, and may run for a trip that is never made.
static bool collectTest(Value value, scf::ForOp loop,
                        SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar() ||
      ops.contains(op))
    return true;
  if (!op || !isPure(op) || op->getNumRegions() != 0 ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return collectTest(operand, loop, ops);
      }))
    return false;
  ops.insert(op);
  return true;
}

namespace {
/// The state of each new loop is the counter, and then the carried values.
class Splitter {
public:
  Splitter(scf::ForOp loop, scf::IfOp branch, ArrayRef<Operation *> test,
           Value lane)
      : loop(loop), branch(branch), test(test), lane(lane) {}

  void run() {
    OpBuilder builder(loop);
    Values state = {loop.getLowerBound()};
    llvm::append_range(state, loop.getInitArgs());
    auto outer = scf::WhileOp::create(
        builder, loop.getLoc(), ValueRange(state).getTypes(), state,
        [&](OpBuilder &before, Location loc, ValueRange carried) {
          scf::ConditionOp::create(
              before, loc, makesTrip(before, loop, carried.front()), carried);
        },
        [&](OpBuilder &after, Location loc, ValueRange carried) {
          scf::YieldOp::create(
              after, loc, emitRun(after, emitRun(after, carried, true), false));
        });
    loop->replaceAllUsesWith(outer.getResults().drop_front());
    loop.erase();
  }

private:
  Value countRun(OpBuilder &builder, Value counter, bool arm);
  Values emitTrip(OpBuilder &builder, ValueRange state, bool arm);
  ValueRange emitRun(OpBuilder &builder, ValueRange state, bool arm);

  scf::ForOp loop;
  scf::IfOp branch;
  ArrayRef<Operation *> test;
  Value lane;
};
} // namespace

/// How many trips in a row take `arm`, from `counter` on, up to one for each
/// lane.
Value Splitter::countRun(OpBuilder &builder, Value counter, bool arm) {
  Emitter emit(builder, loop);
  Value distance = emit.create<arith::MulIOp>(
      emit.cast(lane, counter.getType()), loop.getStep());
  Value own = emit.create<arith::AddIOp>(counter, distance);
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), own);
  for (Operation *op : test)
    builder.clone(*op, mapping);
  // Past the last trip, the test may give poison.
  Value takesArm = emit.equal(
      emit.freeze(mapping.lookupOrDefault(branch.getCondition())), arm ? 1 : 0);
  Value goesOn = emit.both(makesTrip(builder, loop, own), takesArm);
  Value stops = ptx::vote(emit, emit.equal(goesOn, 0));
  return emit.create<LLVM::CountTrailingZerosOp>(stops.getType(), stops,
                                                 /*is_zero_poison=*/false);
}

Values Splitter::emitTrip(OpBuilder &builder, ValueRange state, bool arm) {
  IRMapping mapping;
  mapping.map(loop.getBody()->getArguments(), state);
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (&op != branch) {
      builder.clone(op, mapping);
      continue;
    }
    Block *taken = arm ? branch.thenBlock() : branch.elseBlock();
    for (Operation &inner : taken->without_terminator())
      builder.clone(inner, mapping);
    for (auto [result, yielded] : llvm::zip_equal(
             branch.getResults(), taken->getTerminator()->getOperands()))
      mapping.map(result, mapping.lookupOrDefault(yielded));
  }
  Values next = {arith::AddIOp::create(builder, loop.getLoc(), state.front(),
                                       loop.getStep())};
  for (Value yielded : loop.getYieldedValues())
    next.push_back(mapping.lookupOrDefault(yielded));
  return next;
}

ValueRange Splitter::emitRun(OpBuilder &builder, ValueRange state, bool arm) {
  Emitter emit(builder, loop);
  Value count = countRun(builder, state.front(), arm);
  Value zero = emit.i32(0), one = emit.i32(1);
  return emit
      .create<scf::ForOp>(
          zero, count, one, state,
          [&](OpBuilder &body, Location loc, Value, ValueRange carried) {
            scf::YieldOp::create(body, loc, emitTrip(body, carried, arm));
          })
      .getResults();
}

void tile_gpu::splitUsualTrips(scf::ForOp loop, const Prologue &prologue) {
  for (scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (SetVector<Operation *> test;
        branch->hasAttr(usualAttrName) && branch.elseBlock() &&
        collectTest(branch.getCondition(), loop, test))
      return Splitter(loop, branch, test.getArrayRef(), prologue.lane).run();
}
