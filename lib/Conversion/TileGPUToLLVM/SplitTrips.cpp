//===- SplitTrips.cpp - A loop for the usual trips, and one for the others ===//
//
//   for i { A; if c(i) { X } else { Y }; B }
//
// becomes
//
//   while i < end {
//     while i < end and c(i)     { A; X; B; i += step }
//     while i < end and not c(i) { A; Y; B; i += step }
//   }
//
// That takes two copies of the body, whether the unusual trips come first, last
// or both. It is done on the program of one thread, where a role's places in
// its channels are plain variables that pass from one loop into the next.
//
//===----------------------------------------------------------------------===//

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
  Splitter(scf::ForOp loop, scf::IfOp branch, ArrayRef<Operation *> test)
      : loop(loop), branch(branch), test(test) {}

  void run() {
    OpBuilder builder(loop);
    SmallVector<Value> state = {loop.getLowerBound()};
    llvm::append_range(state, loop.getInitArgs());
    ValueRange results =
        emitWhile(builder, state, /*arm=*/std::nullopt,
                  [&](OpBuilder &body, ValueRange outer) {
                    return SmallVector<Value>(
                        emitRun(body, emitRun(body, outer, true), false));
                  });
    loop->replaceAllUsesWith(results.drop_front());
    loop.erase();
  }

private:
  using Body = function_ref<SmallVector<Value>(OpBuilder &, ValueRange)>;

  /// Loops while trips are left and, given an `arm`, the next one takes that.
  ValueRange emitWhile(OpBuilder &builder, ValueRange state,
                       std::optional<bool> arm, Body body) {
    auto emitTest = [&](OpBuilder &before, Location loc, ValueRange carried) {
      Value goesOn = makesTrip(before, loop, carried.front());
      if (arm) {
        IRMapping mapping;
        mapping.map(loop.getInductionVar(), carried.front());
        for (Operation *op : test)
          before.clone(*op, mapping);
        Value takesArm = arith::CmpIOp::create(
            before, loc, arith::CmpIPredicate::eq,
            mapping.lookupOrDefault(branch.getCondition()),
            arith::ConstantOp::create(before, loc, before.getBoolAttr(*arm)));
        goesOn = arith::AndIOp::create(before, loc, goesOn, takesArm);
      }
      scf::ConditionOp::create(before, loc, goesOn, carried);
    };
    return scf::WhileOp::create(
               builder, loop.getLoc(), state.getTypes(), state, emitTest,
               [&](OpBuilder &after, Location loc, ValueRange carried) {
                 scf::YieldOp::create(after, loc, body(after, carried));
               })
        .getResults();
  }

  ValueRange emitRun(OpBuilder &builder, ValueRange state, bool arm) {
    return emitWhile(
        builder, state, arm, [&](OpBuilder &body, ValueRange carried) {
          IRMapping mapping;
          mapping.map(loop.getBody()->getArguments(), carried);
          for (Operation &op : loop.getBody()->without_terminator()) {
            if (&op != branch) {
              body.clone(op, mapping);
              continue;
            }
            Block *taken = arm ? branch.thenBlock() : branch.elseBlock();
            for (Operation &inner : taken->without_terminator())
              body.clone(inner, mapping);
            for (auto [result, yielded] :
                 llvm::zip_equal(branch.getResults(),
                                 taken->getTerminator()->getOperands()))
              mapping.map(result, mapping.lookupOrDefault(yielded));
          }
          SmallVector<Value> next = {arith::AddIOp::create(
              body, loop.getLoc(), carried.front(), loop.getStep())};
          for (Value yielded : loop.getYieldedValues())
            next.push_back(mapping.lookupOrDefault(yielded));
          return next;
        });
  }

  scf::ForOp loop;
  scf::IfOp branch;
  ArrayRef<Operation *> test;
};
} // namespace

void tile_gpu::splitUsualTrips(scf::ForOp loop) {
  for (scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (SetVector<Operation *> test;
        branch->hasAttr(usualAttrName) && branch.elseBlock() &&
        collectTest(branch.getCondition(), loop, test))
      return Splitter(loop, branch, test.getArrayRef()).run();
}
