//===- NamedBarriers.cpp - Where a block, a role or a turn waits ----------===//
//
// Barrier 0 is the whole block's. One for each role follows, and then one for
// each warpgroup that takes turns. The last is a second team's.
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"
#include "Lowering.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t blockBarrier = 0;
static constexpr int64_t firstRoleBarrier = 1;
static constexpr int64_t secondTeamBarrier = target::numNamedBarriers - 1;

static int64_t getFirstTurnBarrier(RoleOp role) {
  auto roles = role->getBlock()->getOps<RoleOp>();
  return firstRoleBarrier + std::distance(roles.begin(), roles.end());
}

void tile_gpu::syncBlock(tile::KernelOp kernel, Emitter &emit) {
  ptx::syncThreads(emit, emit.i32(blockBarrier),
                   getNumWarps(kernel) * layout::lanesPerWarp);
}

void tile_gpu::syncRole(Operation *op, Emitter &emit) {
  auto role = op->getParentOfType<RoleOp>();
  auto roles = role->getBlock()->getOps<RoleOp>();
  Value barrier = emit.i32(
      firstRoleBarrier + std::distance(roles.begin(), llvm::find(roles, role)));
  if (role.getTeams() > 1)
    barrier = emit.select(emit.less(ptx::getThreadIndex(emit),
                                    (role.getFirstWarp() + role.getWarps()) *
                                        layout::lanesPerWarp),
                          barrier, emit.i32(secondTeamBarrier));
  ptx::syncThreads(emit, barrier, role.getWarps() * layout::lanesPerWarp);
}

namespace {
/// The turns of the running warpgroup. It waits for its turn at its own
/// barrier, where the one before it arrives to pass the turn on.
class Turns {
public:
  Turns(RoleOp role, Operation *op, Emitter &emit, Prologue &prologue)
      : emit(emit), count(role.getWarps() / target::warpsPerWarpgroup),
        own(emit.div(prologue.getWarp(emit, op), target::warpsPerWarpgroup)),
        firstBarrier(getFirstTurnBarrier(role)) {}

  Value isFirst() { return emit.equal(own, 0); }
  Value isLast() { return emit.equal(own, count - 1); }

  void take() {
    ptx::syncThreads(emit, emit.add(own, firstBarrier), numThreads);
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

void tile_gpu::addNamedBarrierLowerings(Lowerings &lowerings) {
  lowerings.add<BarrierOp>([](auto op, auto, Emitter &emit, Prologue &) {
    syncRole(op, emit);
    return Values();
  });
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
