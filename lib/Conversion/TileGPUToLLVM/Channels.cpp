//===- Channels.cpp - Channels as rings of barriers -----------------------===//
//
// A channel's full barriers come first in memory, then its empty barriers. Each
// thread counts its own way around the ring. In a cluster both blocks have the
// barriers, and those that only a leader's role waits for are used in the
// leader.
//
//===----------------------------------------------------------------------===//

#include "Cooperation.h"
#include "Instructions.h"
#include "Lowering.h"
#include "MmaInstructions.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
enum Counter : uint8_t {
  NextFree,
  FreeParity,
  NextFull,
  FullParity,
  OldestHeldSlot,
  NumHeld
};
} // namespace

static Value read(Emitter &emit, Value counter) {
  return emit.create<LLVM::LoadOp>(emit.builder.getI32Type(), counter);
}

static void write(Emitter &emit, Value counter, Value value) {
  emit.create<LLVM::StoreOp>(value, counter);
}

Value tile_gpu::takeNext(Emitter &emit, Value counter, int64_t size,
                         Value predicate) {
  Value current = read(emit, counter);
  Value wraps = emit.equal(current, size - 1);
  Value first = emit.i32(0);
  Value next = emit.select(wraps, first, emit.add(current, 1));
  write(emit, counter, emit.select(predicate, next, current));
  return current;
}

Value tile_gpu::getFullBarrier(ChannelOp channel, Value slot, Emitter &emit,
                               Prologue &prologue) {
  Value first =
      prologue.getSharedAddress(emit, channel.getOffset().value_or(0));
  return emit.add(first, emit.mul(emit.toI32(slot), target::barrierBytes));
}

static Value getEmptyBarrier(ChannelOp channel, Value slot, Emitter &emit,
                             Prologue &prologue) {
  return emit.add(getFullBarrier(channel, slot, emit, prologue),
                  channel.getDepth() * target::barrierBytes);
}

void tile_gpu::initializeChannel(ChannelOp channel, Emitter &emit,
                                 Prologue &prologue) {
  for (int64_t i = 0; i < channel.getDepth(); ++i) {
    Value slot = emit.i32(i);
    ptx::initBarrier(emit, getFullBarrier(channel, slot, emit, prologue),
                     channel.getFullArrivals().value_or(0));
    ptx::initBarrier(emit, getEmptyBarrier(channel, slot, emit, prologue),
                     channel.getEmptyArrivals().value_or(0));
  }
}

Reach tile_gpu::getReach(Operation *signal, const Prologue &prologue) {
  auto channel = signal->getOperand(0).getDefiningOp<ChannelOp>();
  const Prologue::ChannelRoles &roles = prologue.channelRoles.at(channel);
  bool isLeader = signal->getParentOfType<RoleOp>().getLeader();
  for (RoleOp waiter :
       isa<ReleaseOp>(signal) ? roles.producers : roles.consumers)
    if (waiter.getLeader() != isLeader)
      return isLeader ? Reach::BothBlocks : Reach::Leader;
  return Reach::OwnBlock;
}

static bool crossesBlocks(ChannelOp channel, const Prologue &prologue) {
  const Prologue::ChannelRoles &roles = prologue.channelRoles.at(channel);
  RoleOp producer = roles.producers.front();
  return llvm::any_of(roles.consumers, [&](RoleOp consumer) {
    return consumer.getLeader() != producer.getLeader();
  });
}

/// The next slot, and the parity of the lap that it belongs to.
static std::pair<Value, Value> takeSlot(ChannelOp channel, Counter next,
                                        Counter lap, Emitter &emit,
                                        Prologue &prologue) {
  Value slot = takeNext(emit, prologue.getCounter(emit, channel, next),
                        channel.getDepth());
  Value parity = prologue.getCounter(emit, channel, lap);
  return {slot,
          takeNext(emit, parity, 2, emit.equal(slot, channel.getDepth() - 1))};
}

/// Makes the `RoleOp::getNumArrivals` arrivals of a role: one for each warp.
static void arriveForWarp(Operation *signal, Value barrier, Value expectedBytes,
                          Value predicate, Emitter &emit, Prologue &prologue) {
  ptx::syncWarp(emit);
  if (unsigned bits =
          getMulticastBits(signal->getOperand(0).getDefiningOp<ChannelOp>());
      bits != 0 && isa<ReleaseOp>(signal)) {
    // Lane 0 tells its own block, and each further one a partner.
    Value distance = emit.mask(emit.mul(prologue.lane, bits & -bits), bits);
    Value rank = emit.create<LLVM::XOrOp>(ptx::getClusterRank(emit), distance);
    return ptx::arriveAfterReads(
        emit, ptx::mapToBlock(emit, barrier, rank),
        emit.both(emit.less(prologue.lane, 1 + llvm::popcount(bits)),
                  predicate));
  }
  predicate = emit.both(ptx::elect(emit), predicate);
  Reach reach = getReach(signal, prologue);
  if (prologue.channelRoles.at(signal->getOperand(0).getDefiningOp())
          .tensorRoles.contains(signal->getParentOfType<RoleOp>()))
    return ptx::arriveAfterTensorWork(emit, barrier, isPaired(signal),
                                      reach == Reach::BothBlocks, predicate);
  if (reach == Reach::OwnBlock)
    return ptx::arrive(emit, barrier, expectedBytes, /*acrossBlocks=*/false,
                       predicate);
  for (int64_t rank = 0; rank < (reach == Reach::Leader ? 1 : 2); ++rank)
    ptx::arrive(emit, ptx::mapToBlock(emit, barrier, emit.i32(rank)),
                expectedBytes,
                /*acrossBlocks=*/true, predicate);
}

static Value acquireSlot(ChannelOp channel, Emitter &emit, Prologue &prologue) {
  auto [slot, parity] = takeSlot(channel, NextFree, FreeParity, emit, prologue);
  // The slot was released in the previous lap. To a new barrier, the lap before
  // the first looks finished.
  Value previous = emit.create<LLVM::XOrOp>(parity, emit.i32(1));
  ptx::waitBarrier(emit, getEmptyBarrier(channel, slot, emit, prologue),
                   previous, crossesBlocks(channel, prologue));
  return slot;
}

void tile_gpu::awaitLateReleases(ChannelOp channel, Prologue &prologue) {
  const Prologue::ChannelRoles &roles = prologue.channelRoles.at(channel);
  RoleOp producer = roles.producers.front();
  if (roles.tensorRoles.empty() || roles.tensorRoles.contains(producer))
    return;
  auto builder = OpBuilder::atBlockEnd(producer.getBody());
  Emitter emit(builder, channel);
  for (int64_t i = 0; i < channel.getDepth(); ++i)
    acquireSlot(channel, emit, prologue);
}

static Values lowerAcquire(AcquireOp op, Operands<AcquireOp>, Emitter &emit,
                           Prologue &prologue) {
  return {emit.cast(
      acquireSlot(op.getChannel().getDefiningOp<ChannelOp>(), emit, prologue),
      op.getType())};
}

/// Whether asynchronous copies into its slot may still run at `commit`.
static bool leavesCopies(CommitOp commit) {
  for (Operation *op = commit; op && !isa<AwaitCopiesOp>(op);
       op = op->getPrevNode())
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && copy.getAsync() &&
        getAcquire(copy.getBuffer()).getSlot() == commit.getSlot())
      return true;
  return false;
}

static Values lowerCommit(CommitOp op, Operands<CommitOp> operands,
                          Emitter &emit, Prologue &prologue) {
  Value bytes;
  if (int64_t count = op.getBytes().value_or(0)) {
    // The first warp started the copies, so it announces them.
    bytes = emit.i32(count);
    if (op->getParentOfType<RoleOp>().getWarps() > 1) {
      Value isFirst = emit.equal(prologue.getWarp(emit, op), 0);
      bytes = emit.select(isFirst, bytes, emit.i32(0));
    }
  }
  Value barrier = getFullBarrier(op.getChannel().getDefiningOp<ChannelOp>(),
                                 operands.getSlot()[0], emit, prologue);
  if (leavesCopies(op))
    ptx::holdBarrierForCopies(emit, barrier);
  arriveForWarp(op, barrier, bytes, /*predicate=*/{}, emit, prologue);
  return {};
}

static Values lowerWait(WaitOp op, Operands<WaitOp>, Emitter &emit,
                        Prologue &prologue) {
  auto channel = op.getChannel().getDefiningOp<ChannelOp>();
  auto [slot, parity] = takeSlot(channel, NextFull, FullParity, emit, prologue);
  ptx::waitBarrier(emit, getFullBarrier(channel, slot, emit, prologue), parity,
                   crossesBlocks(channel, prologue));
  Value numHeld = prologue.getCounter(emit, channel, NumHeld);
  write(emit, numHeld, emit.add(read(emit, numHeld), 1));
  return {emit.cast(slot, op.getType())};
}

static Values lowerClaim(ClaimOp op, Operands<ClaimOp> operands, Emitter &emit,
                         Prologue &prologue) {
  AcquireOp acquire = getAcquire(op.getBuffer());
  Value barrier =
      getFullBarrier(acquire.getChannel().getDefiningOp<ChannelOp>(),
                     acquire.getSlot(), emit, prologue);
  ptx::claim(emit, operands.getBuffer()[0], barrier, isPaired(op),
             ptx::elect(emit));
  return {};
}

static Values lowerClaimed(ClaimedOp op, Operands<ClaimedOp> operands,
                           Emitter &emit, Prologue &) {
  Value block = ptx::readClaim(emit, operands.getBuffer()[0]);
  // The shift keeps -1.
  if (isPaired(op))
    block = emit.create<LLVM::AShrOp>(block, emit.i32(1));
  return {emit.cast(emit.toSignedI64(block), op.getType())};
}

static Values lowerRelease(ReleaseOp op, Operands<ReleaseOp>, Emitter &emit,
                           Prologue &prologue) {
  auto channel = op.getChannel().getDefiningOp<ChannelOp>();
  Value numHeld = prologue.getCounter(emit, channel, NumHeld);
  Value held = read(emit, numHeld);
  Value releases = emit.less(emit.i32(op.getKeep()), held);
  write(emit, numHeld, emit.select(releases, emit.add(held, -1), held));
  Value slot =
      takeNext(emit, prologue.getCounter(emit, channel, OldestHeldSlot),
               channel.getDepth(), releases);
  arriveForWarp(op, getEmptyBarrier(channel, slot, emit, prologue),
                /*expectedBytes=*/{}, releases, emit, prologue);
  return {};
}

Value tile_gpu::getConsumerPlace(ChannelOp channel, Emitter &emit,
                                 Prologue &prologue) {
  Value slot = read(emit, prologue.getCounter(emit, channel, NextFull));
  Value parity = read(emit, prologue.getCounter(emit, channel, FullParity));
  return emit.add(emit.mul(slot, 2), parity);
}

void tile_gpu::setConsumerPlace(ChannelOp channel, Value place, Emitter &emit,
                                Prologue &prologue) {
  Value slot = emit.div(place, 2);
  write(emit, prologue.getCounter(emit, channel, NextFull), slot);
  write(emit, prologue.getCounter(emit, channel, OldestHeldSlot), slot);
  write(emit, prologue.getCounter(emit, channel, FullParity),
        emit.mask(place, 1));
}

void tile_gpu::addChannelLowerings(Lowerings &lowerings) {
  lowerings.add<ChannelOp>(
      [](auto op, auto, Emitter &emit, Prologue &prologue) {
        return Values{getFullBarrier(op, emit.i32(0), emit, prologue)};
      });
  lowerings.add<AcquireOp>(lowerAcquire);
  lowerings.add<CommitOp>(lowerCommit);
  lowerings.add<WaitOp>(lowerWait);
  lowerings.add<ReleaseOp>(lowerRelease);
  lowerings.add<ClaimOp>(lowerClaim);
  lowerings.add<ClaimedOp>(lowerClaimed);
}
