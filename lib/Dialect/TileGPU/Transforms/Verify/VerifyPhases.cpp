//===- VerifyPhases.cpp - That the roles of a channel stay in step --------===//

#include "Checks.h"

#include <set>

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {

/// Proves that values of two roles are equal at corresponding points.
class Equivalence {
public:
  bool areEqual(Value lhs, Value rhs);

  /// Whether `lhs` runs exactly as often as `rhs`.
  bool runEquallyOften(Operation *lhs, Operation *rhs) {
    Operation *left = lhs->getParentOp();
    Operation *right = rhs->getParentOp();
    if (isa<RoleOp>(left) || isa<RoleOp>(right))
      return isa<RoleOp>(left) && isa<RoleOp>(right);
    return haveSameControl(left, right) &&
           lhs->getParentRegion()->getRegionNumber() ==
               rhs->getParentRegion()->getRegionNumber() &&
           runEquallyOften(left, right);
  }

private:
  bool haveSameControl(Operation *lhs, Operation *rhs);
  bool takeSameAnswer(ClaimedOp lhs, ClaimedOp rhs);
  bool areAllEqual(ValueRange lhs, ValueRange rhs) {
    return llvm::equal(lhs, rhs,
                       [&](Value a, Value b) { return areEqual(a, b); });
  }

  /// Pairs that are proved or being proved. Assuming the latter is induction
  /// over a loop's trips; one failure fails the whole check.
  DenseSet<std::pair<Value, Value>> assumed;
};

/// Runs a consumer role on an abstraction of the slots that it holds, along all
/// paths and for any number of trips.
class SlotTracker {
public:
  explicit SlotTracker(ChannelOp channel) : channel(channel) {}
  LogicalResult verify(RoleOp role);

private:
  struct Slot {
    Operation *wait;
    /// How many products started after the last one that reads the slot, or
    /// `idle` if that one is known to be over.
    int64_t age;
    auto operator<=>(const Slot &) const = default;
  };
  /// Oldest first.
  using Held = std::vector<Slot>;
  using States = std::set<Held>;
  static constexpr int64_t idle = -1;
  /// Counting stops here, which keeps the states few and errs on the safe side.
  static constexpr int64_t maxAge = 64;

  LogicalResult visit(Block &block, States &states);
  LogicalResult visitControl(Operation *op, States &states);
  LogicalResult step(Operation *op, Held &held);
  ChannelOp channel;
  DenseMap<Operation *, States> atLoopHead;
};

} // namespace

/// Whether `loop` only passes the id of a block on, from trip to trip.
static bool loopsOverBlocks(scf::WhileOp loop) {
  return loop && loop->hasAttr(blockLoopAttrName) &&
         loop.getInits().size() == 1 &&
         llvm::equal(loop.getConditionOp().getArgs(),
                     loop.getBeforeArguments());
}

bool Equivalence::haveSameControl(Operation *lhs, Operation *rhs) {
  if (auto left = dyn_cast<scf::WhileOp>(lhs)) {
    auto right = dyn_cast<scf::WhileOp>(rhs);
    return loopsOverBlocks(left) && loopsOverBlocks(right) &&
           areAllEqual(left.getInits(), right.getInits()) &&
           areEqual(left.getConditionOp().getCondition(),
                    right.getConditionOp().getCondition()) &&
           areAllEqual(left.getYieldOp().getOperands(),
                       right.getYieldOp().getOperands());
  }
  auto getControl = [](Operation *op) {
    return op->getOperands().drop_back(isa<scf::ForOp>(op) ? op->getNumResults()
                                                           : 0);
  };
  // The roles of a pair may run in different blocks.
  return !(isa<ClusterRankOp>(lhs) && isPaired(lhs)) &&
         lhs->getName() == rhs->getName() &&
         lhs->getPropertiesAsAttribute() == rhs->getPropertiesAsAttribute() &&
         areAllEqual(getControl(lhs), getControl(rhs));
}

/// Each role's n-th slot has the same answer.
bool Equivalence::takeSameAnswer(ClaimedOp lhs, ClaimedOp rhs) {
  auto getOnlyWait = [](ClaimedOp answer) -> WaitOp {
    auto stage = answer.getBuffer().getDefiningOp<StageOp>();
    auto wait = stage ? stage.getSlot().getDefiningOp<WaitOp>() : nullptr;
    auto isRival = [&](Operation *user) {
      return isa<WaitOp>(user) && user != wait &&
             user->getParentOfType<RoleOp>() == wait->getParentOfType<RoleOp>();
    };
    return wait && llvm::none_of(wait.getChannel().getUsers(), isRival)
               ? wait
               : nullptr;
  };
  WaitOp left = getOnlyWait(lhs);
  WaitOp right = rhs ? getOnlyWait(rhs) : nullptr;
  return left && right && left.getChannel() == right.getChannel() &&
         getAlloc(lhs.getBuffer()) == getAlloc(rhs.getBuffer()) &&
         runEquallyOften(left, right);
}

bool Equivalence::areEqual(Value lhs, Value rhs) {
  if (lhs == rhs || !assumed.insert({lhs, rhs}).second)
    return true;
  if (lhs.getType() != rhs.getType() ||
      isa<OpResult>(lhs) != isa<OpResult>(rhs))
    return false;

  if (auto left = dyn_cast<BlockArgument>(lhs)) {
    auto right = cast<BlockArgument>(rhs);
    Operation *leftOwner = left.getOwner()->getParentOp();
    Operation *rightOwner = right.getOwner()->getParentOp();
    if (!isa<scf::ForOp, scf::WhileOp>(leftOwner) ||
        !haveSameControl(leftOwner, rightOwner) ||
        !runEquallyOften(leftOwner, rightOwner))
      return false;
    if (left.getArgNumber() == 0 || right.getArgNumber() == 0)
      return left.getArgNumber() == right.getArgNumber();
    return areEqual(cast<scf::ForOp>(leftOwner).getTiedLoopResult(left),
                    cast<scf::ForOp>(rightOwner).getTiedLoopResult(right));
  }

  Operation *left = lhs.getDefiningOp();
  Operation *right = rhs.getDefiningOp();
  unsigned leftNumber = cast<OpResult>(lhs).getResultNumber();
  unsigned rightNumber = cast<OpResult>(rhs).getResultNumber();
  if (auto answer = dyn_cast<ClaimedOp>(left))
    return takeSameAnswer(answer, dyn_cast<ClaimedOp>(right));
  if (isa<scf::WhileOp>(left) || !haveSameControl(left, right))
    return false;
  if (left->getNumRegions() == 0)
    return leftNumber == rightNumber && isMemoryEffectFree(left);
  if (auto loop = dyn_cast<scf::ForOp>(left);
      loop && !areEqual(loop.getInitArgs()[leftNumber],
                        cast<scf::ForOp>(right).getInitArgs()[rightNumber]))
    return false;
  return llvm::equal(
      left->getRegions(), right->getRegions(), [&](Region &a, Region &b) {
        return areEqual(a.front().getTerminator()->getOperand(leftNumber),
                        b.front().getTerminator()->getOperand(rightNumber));
      });
}

LogicalResult SlotTracker::step(Operation *op, Held &held) {
  auto fail = [&] {
    return emitError(op->getLoc()) << "channel '" << channel.getName() << "': ";
  };
  auto finishProducts = [&](int64_t keep) {
    for (Slot &slot : held)
      slot.age = slot.age >= keep ? idle : slot.age;
  };

  auto mma = dyn_cast<MmaOp>(op);
  bool startsProduct = mma && mma.isAsync();
  for (Slot &slot : held)
    if (startsProduct && slot.age != idle)
      slot.age = std::min(slot.age + 1, maxAge);
  for (Value operand : op->getOperands()) {
    auto stage = operand.getDefiningOp<StageOp>();
    if (!stage || getAcquire(stage) ||
        getChannelOfSlot(stage.getSlot()) != channel)
      continue;
    auto slot = std::find_if(held.rbegin(), held.rend(), [&](const Slot &s) {
      return s.wait == stage.getSlot().getDefiningOp();
    });
    if (slot == held.rend())
      return fail() << "this uses a slot after its release";
    if (startsProduct)
      slot->age = 0;
  }

  if (auto await = dyn_cast<AwaitOp>(op)) {
    finishProducts(await.getKeep());
  } else if (isa<TakeOverOp>(op) && !held.empty()) {
    return fail() << "a team may take over while it holds a slot";
  } else if (auto drain = dyn_cast<DrainOp>(op)) {
    finishProducts(drain.getKeep());
  } else if (isa<WaitOp, AcquireOp>(op) && op->getOperand(0) == channel) {
    if (std::ssize(held) == channel.getDepth())
      return fail() << "this may wait for slot number " << held.size() + 1
                    << " while holding all " << channel.getDepth();
    if (isa<WaitOp>(op))
      held.push_back({op, idle});
  } else if (auto release = dyn_cast<ReleaseOp>(op);
             release && release.getChannel() == channel &&
             std::ssize(held) > release.getKeep()) {
    if (held.front().age != idle)
      return fail() << "this may release a slot that a product still reads";
    held.erase(held.begin());
  }
  return success();
}

LogicalResult SlotTracker::visitControl(Operation *op, States &states) {
  if (isa<scf::ForOp, scf::WhileOp>(op)) {
    // Only the states that the loop has not seen yet need another trip.
    for (;;) {
      std::erase_if(states, [&](const Held &held) {
        return !atLoopHead[op].insert(held).second;
      });
      if (states.empty())
        break;
      for (Region &region : op->getRegions())
        if (failed(visit(region.front(), states)))
          return failure();
    }
    states = atLoopHead[op];
    return success();
  }
  States joined;
  for (Region &region : op->getRegions()) {
    States branch = states;
    if (!region.empty() && failed(visit(region.front(), branch)))
      return failure();
    joined.merge(branch);
  }
  states = joined;
  return success();
}

LogicalResult SlotTracker::visit(Block &block, States &states) {
  for (Operation &op : block) {
    if (op.getNumRegions() != 0) {
      if (failed(visitControl(&op, states)))
        return failure();
    } else if (isa_and_present<TileGPUDialect>(op.getDialect())) {
      States next;
      for (Held held : states) {
        if (failed(step(&op, held)))
          return failure();
        next.insert(std::move(held));
      }
      states = std::move(next);
    }
  }
  return success();
}

LogicalResult SlotTracker::verify(RoleOp role) {
  States states = {Held()};
  if (failed(visit(*role.getBody(), states)))
    return failure();
  for (const Held &held : states)
    if (!held.empty())
      return emitError(role.getLoc())
             << "role '" << role.getName() << "' may end while holding "
             << held.size() << " of the slots of channel '" << channel.getName()
             << "'";
  return success();
}

template <typename OpType>
static SmallVector<OpType> findUses(ChannelOp channel, Operation *scope) {
  SmallVector<OpType> uses;
  scope->walk([&](OpType op) {
    if (op.getChannel() == channel)
      uses.push_back(op);
  });
  return uses;
}

/// Checks that `acquire` is committed once, before the next one.
static LogicalResult verifyCommit(ChannelOp channel, AcquireOp acquire) {
  Operation *next = acquire->getNextNode();
  while (next && findUses<AcquireOp>(channel, next).empty() &&
         findUses<CommitOp>(channel, next).empty())
    next = next->getNextNode();
  auto commit = dyn_cast_or_null<CommitOp>(next);
  if (!commit || commit.getSlot() != acquire.getSlot() ||
      llvm::count_if(acquire->getUsers(), llvm::IsaPred<CommitOp>) != 1)
    return emitError(acquire.getLoc())
           << "this slot of channel '" << channel.getName()
           << "' must be committed once, before the next is acquired";
  for (Operation *user : acquire->getUsers())
    for (Operation *access : user->getUsers())
      if (isa<StageOp>(user) &&
          commit->isBeforeInBlock(
              commit->getBlock()->findAncestorOpInBlock(*access)))
        return access->emitOpError("fills a slot that is already committed");
  return success();
}

LogicalResult tile_gpu::verifyPhases(ChannelOp channel) {
  tile::KernelOp kernel = getKernel(channel);
  SmallVector<AcquireOp> acquires = findUses<AcquireOp>(channel, kernel);
  auto producer = acquires.front()->getParentOfType<RoleOp>();
  for (AcquireOp acquire : acquires) {
    if (!producer->isAncestor(acquire))
      return emitError(channel.getLoc())
             << "channel '" << channel.getName() << "' needs one producer";
    if (failed(verifyCommit(channel, acquire)))
      return failure();
  }

  for (auto [commit, wait] : llvm::zip(findUses<CommitOp>(channel, producer),
                                       findUses<WaitOp>(channel, producer)))
    if (commit->getBlock() != wait->getBlock() || wait->isBeforeInBlock(commit))
      return emitError(wait.getLoc())
             << "the producer of channel '" << channel.getName()
             << "' may wait for a slot only after committing it, in the same "
                "block";

  for (RoleOp role : kernel.getOps<RoleOp>()) {
    SmallVector<WaitOp> waits = findUses<WaitOp>(channel, role);
    if (waits.empty() && findUses<ReleaseOp>(channel, role).empty())
      continue;
    Equivalence equivalence;
    if (!llvm::equal(acquires, waits, [&](AcquireOp acquire, WaitOp wait) {
          return equivalence.runEquallyOften(acquire, wait);
        }))
      return emitError(role.getLoc())
             << "role '" << role.getName() << "' may take another number of "
             << "slots from channel '" << channel.getName() << "' than role '"
             << producer.getName() << "' fills; each wait needs an acquire "
             << "in the same loops and branches";
    if (failed(SlotTracker(channel).verify(role)))
      return failure();
  }
  return success();
}
