//===- Teams.cpp - Two teams as one consumer ------------------------------===//
//
// A baton starts with a barrier for each team, on which the other one arrives.
// Then comes a word for each channel and team: where that team is to go on.
//
//===----------------------------------------------------------------------===//

#include "Cooperation.h"
#include "Instructions.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Value tile_gpu::getTeam(Operation *op, Emitter &emit,
                        const Prologue &prologue) {
  auto role = op->getParentOfType<RoleOp>();
  if (!role || role.getTeams() == 1)
    return emit.i32(0);
  return emit.div(emit.add(prologue.warpInBlock, -role.getFirstWarp()),
                  role.getWarps());
}

void tile_gpu::initializeBaton(TakeOverOp take, Emitter &emit,
                               Prologue &prologue) {
  int64_t offset = getAlloc(take.getBaton()).getOffset().value_or(0);
  for (int64_t team : {0, 1})
    ptx::initBarrier(
        emit,
        prologue.getSharedAddress(emit, offset + team * target::barrierBytes),
        take->getParentOfType<RoleOp>().getWarps());
}

/// Calls `visit` with each channel that the role of `op` consumes, and the
/// address of its word for the team whose barrier is at `barrier`.
static void forEachPlace(Operation *op, Value barrier, Emitter &emit,
                         const Prologue &prologue,
                         function_ref<void(ChannelOp, Value)> visit) {
  int64_t offset = 0;
  for (ChannelOp channel : getKernel(op).getOps<ChannelOp>()) {
    offset += 2 * target::barrierBytes;
    if (llvm::is_contained(prologue.channelRoles.at(channel).consumers,
                           op->getParentOfType<RoleOp>()))
      visit(channel, emit.add(barrier, offset));
  }
}

static Values lowerTakeOver(TakeOverOp op, Operands<TakeOverOp> operands,
                            Emitter &emit, Prologue &prologue) {
  Value team = getTeam(op, emit, prologue);
  Value barrier =
      emit.add(operands.getBaton()[0], emit.mul(team, target::barrierBytes));
  Value counter = prologue.getCounter(emit, op, 0);
  Value turns = emit.create<LLVM::LoadOp>(team.getType(), counter);
  emit.create<LLVM::StoreOp>(emit.add(turns, 1), counter);
  // The first team's first turn is free, and starts where the channels do.
  Value passes = emit.add(turns, team);
  ptx::waitBarrier(emit, barrier, emit.mask(emit.add(passes, 1), 1),
                   /*acrossBlocks=*/false);
  // Only the lane that arrives reads, so each barrier itself orders the word's
  // accesses.
  Value reads =
      emit.both(emit.less(emit.i32(0), passes), emit.equal(prologue.lane, 0));
  forEachPlace(op, barrier, emit, prologue, [&](ChannelOp channel, Value word) {
    Value place = ptx::load(emit, word, emit.i32(0), reads)[0];
    setConsumerPlace(channel, ptx::makeUniform(emit, place), emit, prologue);
  });
  return {};
}

static Values lowerHandOver(HandOverOp op, Operands<HandOverOp> operands,
                            Emitter &emit, Prologue &prologue) {
  Value other =
      emit.create<LLVM::XOrOp>(getTeam(op, emit, prologue), emit.i32(1));
  Value barrier =
      emit.add(operands.getBaton()[0], emit.mul(other, target::barrierBytes));
  Value isFirst = emit.equal(prologue.getThread(emit, op), 0);
  forEachPlace(op, barrier, emit, prologue, [&](ChannelOp channel, Value word) {
    ptx::store(emit, word, getConsumerPlace(channel, emit, prologue), isFirst);
  });
  ptx::syncWarp(emit);
  ptx::arrive(emit, barrier, /*expectedBytes=*/{}, /*acrossBlocks=*/false,
              emit.equal(prologue.lane, 0));
  return {};
}

void tile_gpu::addTeamLowerings(Lowerings &lowerings) {
  lowerings.add<TakeOverOp>(lowerTakeOver);
  lowerings.add<HandOverOp>(lowerHandOver);
}
