//===- InsertFences.cpp - Barriers and fences within a role ---------------===//

#include "tile/Analysis/MemoryOrder.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_INSERTFENCESPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static bool writesShared(Operation *op) {
  return isa<WriteOp, ClearOp, CopyOp, CombineOp, ClusterSumOp>(op);
}

/// The buffers that `op` accesses and that barriers have to protect. Tensor
/// copies bring their own synchronization.
static SmallVector<Value, 2> getBuffers(Operation *op) {
  if (!writesShared(op) && !isa<ReadOp, MmaOp, ClaimedOp>(op))
    return {};
  return llvm::filter_to_vector<2>(op->getOperands(), [](Value operand) {
    return isa<BufferType>(operand.getType());
  });
}

static bool mayOverlap(Value first, Value second) {
  // Different slots are kept apart by their channel.
  auto lhs = first.getDefiningOp<AllocOp>();
  auto rhs = second.getDefiningOp<AllocOp>();
  if (!lhs || !rhs)
    return first == second;
  std::optional<int64_t> lhsBegin = lhs.getOffset();
  std::optional<int64_t> rhsBegin = rhs.getOffset();
  return !lhsBegin || !rhsBegin ||
         (*lhsBegin < *rhsBegin + rhs.getType().getSizeInBytes() &&
          *rhsBegin < *lhsBegin + lhs.getType().getSizeInBytes());
}

static bool needBarrier(Operation *earlier, Operation *later) {
  // Run again, most operations touch the same shared bytes from the same
  // threads.
  if (earlier == later)
    return isa<CombineOp>(later) ||
           (isa<WriteOp>(later) &&
            !cast<WriteOp>(later).getOffsets().empty()) ||
           (isGlobalWrite(later) && !isa<TmaStoreOp>(later) &&
            conflictsWithItself(later));
  if (mayConflict(earlier, later))
    return true;
  if (!writesShared(earlier) && !writesShared(later))
    return false;
  for (Value first : getBuffers(earlier))
    for (Value second : getBuffers(later))
      if (mayOverlap(first, second))
        return true;
  return false;
}

/// Whether the next logical block is free to race with `op`.
static bool concernsOnlyItsBlock(Operation *op) {
  return getBuffers(op).empty() &&
         !getAccessedView(op).getDefiningOp<tile::WorkspaceOp>();
}

namespace {

/// Follows each path through a role, and ends with a barrier those on which an
/// access could race with an earlier one.
class BarrierInserter {
public:
  void run(RoleOp role) {
    State state;
    visit(*role.getBody(), state);
  }

private:
  struct State {
    bool merge(const State &other) {
      bool grew = llvm::set_union(unordered, other.unordered);
      return llvm::set_union(running, other.running) || grew;
    }

    /// The accesses that no barrier has followed yet.
    SmallPtrSet<Operation *, 8> unordered;
    /// The products that may still read their operands.
    SmallPtrSet<Operation *, 4> running;
  };

  void visit(Block &block, State &state) {
    for (Operation &op : block) {
      if (isa<scf::ForOp, scf::WhileOp>(op))
        visitLoop(&op, state);
      else if (isa<scf::IfOp>(op))
        visitBranches(&op, state);
      else
        visitLeaf(&op, state);
    }
  }

  void visitLoop(Operation *loop, State &state) {
    bool isNew = !atLoopHead.contains(loop);
    while (atLoopHead[loop].merge(state) || std::exchange(isNew, false)) {
      state = atLoopHead[loop];
      for (Region &region : loop->getRegions()) {
        // A while loop ends between its regions, and a for loop before its one.
        if (&region == &loop->getRegions().back())
          atLoopExit[loop] = state;
        visit(region.front(), state);
      }
      if (loop->hasAttr(blockLoopAttrName))
        state.unordered.remove_if(concernsOnlyItsBlock);
    }
    state = atLoopExit[loop];
  }

  void visitBranches(Operation *op, State &state) {
    State joined;
    for (Region &region : op->getRegions()) {
      State branch = state;
      for (Block &block : region)
        visit(block, branch);
      joined.merge(branch);
    }
    state = joined;
  }

  static void visitLeaf(Operation *op, State &state) {
    if (isa<BarrierOp>(op))
      return state.unordered.clear();
    if (auto await = dyn_cast<AwaitOp>(op)) {
      // A barrier while they ran did not order the products' reads.
      llvm::set_union(state.unordered, state.running);
      if (await.getKeep() == 0)
        state.running.clear();
      return;
    }
    if (!getAccessedView(op) && getBuffers(op).empty())
      return;
    if (llvm::any_of(state.unordered, [&](Operation *earlier) {
          return needBarrier(earlier, op);
        })) {
      OpBuilder builder(op);
      BarrierOp::create(builder, op->getLoc());
      state.unordered.clear();
    }
    // A barrier separates its writes to scratch from its reads.
    if (isa<CombineOp>(op))
      state.unordered.clear();
    state.unordered.insert(op);
    if (auto mma = dyn_cast<MmaOp>(op); mma && mma.isAsync())
      state.running.insert(op);
  }

  DenseMap<Operation *, State> atLoopHead, atLoopExit;
};

} // namespace

/// Whether the tensor cores or the copy engine may race with the ordinary
/// shared access `op`.
static bool needsProxyFence(Operation *op) {
  SmallVector<Value, 2> buffers = getBuffers(op);
  if (auto mma = dyn_cast<MmaOp>(op); mma && mma.usesDescriptors())
    llvm::erase_if(buffers, [&](Value buffer) {
      return buffer == mma.getLhs() || buffer == mma.getRhs();
    });
  return llvm::any_of(buffers, [&](Value buffer) {
    AllocOp alloc = getAlloc(buffer);
    return alloc && ((writesShared(op) && isReadByTensorCores(alloc)) ||
                     llvm::any_of(getAccesses(alloc),
                                  llvm::IsaPred<TmaLoadOp, ClaimOp>));
  });
}

/// Fences as late as possible, so that one fence serves several accesses.
static void insertProxyFences(Block *block) {
  Operation *unfenced = nullptr;
  OpBuilder builder(block->getParentOp()->getContext());
  auto fenceAt = [&](Block::iterator position) {
    builder.setInsertionPoint(block, position);
    if (unfenced)
      ProxyFenceOp::create(builder, unfenced->getLoc());
    unfenced = nullptr;
  };
  for (Operation &op : *block) {
    if (isa<ProxyFenceOp>(op))
      unfenced = nullptr;
    else if (isa<BarrierOp, CommitOp, ReleaseOp>(op) ||
             op.hasTrait<OpTrait::IsTerminator>() || op.getNumRegions() != 0)
      fenceAt(op.getIterator());
    else if (needsProxyFence(&op))
      unfenced = &op;
  }
  fenceAt(block->end());
}

namespace {
struct InsertFencesPass
    : tile_gpu::impl::InsertFencesPassBase<InsertFencesPass> {
  void runOnOperation() override {
    for (RoleOp role : getOperation().getOps<RoleOp>()) {
      BarrierInserter().run(role);
      role.walk(insertProxyFences);
      role.walk([](TmaStoreOp store) {
        if (conflictsWithItself(store))
          store.setRewrites(true);
      });
    }
  }
};
} // namespace
