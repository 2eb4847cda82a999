//===- Turns.cpp - Turns of warpgroups, as named barriers -----------------===//
//
// Each warpgroup has a barrier for two warpgroups. It waits there for its turn,
// and the one before it arrives there to pass the turn on.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// The turns of the running warpgroup.
class Turns {
public:
  Turns(RoleOp role, Operation *op, Emitter &emit, Prologue &prologue)
      : emit(emit), count(role.getWarps() / target::warpsPerWarpgroup),
        own(emit.div(prologue.getWarp(emit, op), target::warpsPerWarpgroup)),
        // The block and each role have a barrier before these.
        firstBarrier(1 + static_cast<int64_t>(llvm::range_size(
                             role->getBlock()->getOps<RoleOp>()))) {}

  Value isFirst() { return emit.equal(own, 0); }
  Value isLast() { return emit.equal(own, count - 1); }

  void take() {
    auto op = emit.create<NVVM::BarrierOp>(emit.add(own, firstBarrier));
    OpBuilder::InsertionGuard guard(emit.builder);
    emit.builder.setInsertionPoint(op);
    op.getNumberOfThreadsMutable().assign(emit.i32(numThreads));
  }

  void pass() {
    Value first = emit.i32(0);
    Value following = emit.add(own, 1);
    Value barrier =
        emit.add(emit.select(isLast(), first, following), firstBarrier);
    Values operands = {barrier, emit.i32(numThreads)};
    emit.create<LLVM::CallIntrinsicOp>(
        emit.builder.getStringAttr(
            "llvm.nvvm.barrier.cta.arrive.aligned.count"),
        operands);
  }

private:
  static constexpr int64_t numThreads =
      2 * target::warpsPerWarpgroup * layout::lanesPerWarp;

  Emitter &emit;
  int64_t count;
  Value own;
  int64_t firstBarrier;
};
} // namespace

void tile_gpu::frameTurns(RoleOp role, Prologue &prologue) {
  if (!containsOp<TakeTurnOp>(role))
    return;
  Operation *inside = &role.getBody()->front();
  OpBuilder builder(inside);
  Emitter emit(builder, role);
  Turns turns(role, inside, emit, prologue);
  emit.when(turns.isLast(), [&] { turns.pass(); });
  builder.setInsertionPointToEnd(role.getBody());
  emit.when(turns.isFirst(), [&] { turns.take(); });
}

void tile_gpu::addTurnLowerings(Lowerings &lowerings) {
  lowerings.add<TakeTurnOp>(
      [](TakeTurnOp op, auto, Emitter &emit, Prologue &prologue) {
        Turns(op->getParentOfType<RoleOp>(), op, emit, prologue).take();
        return Values();
      });
  lowerings.add<PassTurnOp>(
      [](PassTurnOp op, auto, Emitter &emit, Prologue &prologue) {
        Turns(op->getParentOfType<RoleOp>(), op, emit, prologue).pass();
        return Values();
      });
}
