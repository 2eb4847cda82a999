//===- MemoryOrder.cpp - Which global accesses must keep their order ------===//

#include "tile/Analysis/MemoryOrder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Analysis/FactAnalysis.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Value tile_gpu::getAccessedView(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp,
            tile::AtomicRmwOp, tile::AtomicCasOp, TmaStoreOp>(
          [](auto access) { return access.getView(); })
      .Case([](CopyOp copy) -> Value {
        return copy.getBuffer().getDefiningOp<StageOp>() ? Value()
                                                         : copy.getView();
      })
      .Default(Value());
}

bool tile_gpu::isGlobalWrite(Operation *op) {
  return isa<tile::StoreOp, tile::ScatterOp, tile::AtomicRmwOp,
             tile::AtomicCasOp, TmaStoreOp>(op);
}

/// No value means that the access belongs to every class.
static std::optional<uint32_t> getOrderClass(Operation *op) {
  // Logical blocks take turns in a workspace, whatever their classes.
  if (getAccessedView(op).getDefiningOp<tile::WorkspaceOp>())
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<uint32_t>>(op)
      .Case<tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp,
            tile::AtomicRmwOp, tile::AtomicCasOp>(
          [](auto access) { return access.getOrderClass(); })
      .Default(std::nullopt);
}

static bool ordersOthers(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<tile::AtomicRmwOp, tile::AtomicCasOp>([](auto atomic) {
        return atomic.getOrder() != tile::MemoryOrder::Relaxed;
      })
      .Default(false);
}

static bool isDisjoint(Value root) {
  tile::FactsAttr facts = tile::getFacts(root);
  return facts && facts.getDisjoint();
}

static bool mayOverlap(Value firstView, Value secondView) {
  Value firstRoot = tile::getRoot(firstView);
  Value secondRoot = tile::getRoot(secondView);
  if (firstRoot.getDefiningOp<tile::WorkspaceOp>() ||
      secondRoot.getDefiningOp<tile::WorkspaceOp>())
    return firstRoot == secondRoot;
  // An address may lie in any argument, whatever the launch found of them.
  if (firstRoot.getDefiningOp<tile::IntToPtrOp>() ||
      secondRoot.getDefiningOp<tile::IntToPtrOp>())
    return true;
  return firstRoot == secondRoot ||
         !(isDisjoint(firstRoot) || isDisjoint(secondRoot));
}

bool tile_gpu::mayBeWritten(Operation *op) {
  WalkResult result = getKernel(op).walk([&](Operation *other) -> WalkResult {
    return failure(isGlobalWrite(other) &&
                   mayOverlap(getAccessedView(op), getAccessedView(other)));
  });
  return result.wasInterrupted();
}

bool tile_gpu::mayConflict(Operation *first, Operation *second) {
  Value firstView = getAccessedView(first);
  Value secondView = getAccessedView(second);
  if (!firstView || !secondView ||
      !(isGlobalWrite(first) || isGlobalWrite(second)))
    return false;
  if (ordersOthers(first) || ordersOthers(second))
    return true;
  std::optional<uint32_t> firstClass = getOrderClass(first);
  std::optional<uint32_t> secondClass = getOrderClass(second);
  if (firstClass && secondClass && firstClass != secondClass)
    return false;
  return mayOverlap(firstView, secondView);
}

SmallVector<LoopLikeOpInterface> tile_gpu::getProgramLoops(Operation *op) {
  SmallVector<LoopLikeOpInterface> loops;
  for (auto loop = op->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>())
    if (!loop->hasAttr(blockLoopAttrName))
      loops.push_back(loop);
  return loops;
}

bool tile_gpu::mayPrecede(Operation *first, Operation *second) {
  SmallVector<LoopLikeOpInterface> loops = getProgramLoops(first);
  if (!loops.empty() && loops.back()->isAncestor(second))
    return true;
  for (Operation *outer = first;; outer = outer->getParentOp())
    if (Operation *other = outer->getBlock()->findAncestorOpInBlock(*second))
      return outer->isBeforeInBlock(other);
}

namespace {
/// How far values move in each trip of a loop, where that is a constant.
class Advances {
public:
  explicit Advances(scf::ForOp loop) : loop(loop) {}

  std::optional<int64_t> get(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    std::optional<int64_t> advance = derive(value);
    return known[value] = advance;
  }

private:
  std::optional<int64_t> derive(Value value);

  scf::ForOp loop;
  DenseMap<Value, std::optional<int64_t>> known;
};
} // namespace

std::optional<int64_t> Advances::derive(Value value) {
  if (value == loop.getInductionVar())
    return getConstantIntValue(loop.getStep());
  if (loop.isDefinedOutsideOfLoop(value) || getConstantIntValue(value))
    return 0;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<int64_t> lhs = get(op->getOperand(0));
  if (!lhs)
    return std::nullopt;
  bool isSum = isa<arith::AddIOp>(op);
  std::optional<int64_t> rhs =
      isSum ? get(op->getOperand(1)) : getConstantIntValue(op->getOperand(1));
  if (!rhs)
    return std::nullopt;
  return isSum ? llvm::checkedAdd(*lhs, *rhs) : llvm::checkedMul(*lhs, *rhs);
}

/// Whether each loop around `store` moves it by a whole tile along an axis that
/// the loops inside that one leave alone.
template <typename Store>
static bool writesDistinctTiles(Store store) {
  tile::Access access(store.getView(), store.getOffsets(),
                      store.getValue().getType().getShape());
  SmallVector<int> freeAxes = llvm::to_vector(
      llvm::seq<int>(0, static_cast<int>(access.offsets.size())));
  for (Operation *op : getProgramLoops(store)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !loop.isDefinedOutsideOfLoop(store.getView()))
      return false;
    bool separates = false;
    llvm::erase_if(freeAxes, [&](int axis) {
      int tileAxis = axis - access.getViewAxis(0);
      std::optional<int64_t> advance = Advances(loop).get(access.offsets[axis]);
      separates |= advance >= (tileAxis < 0 ? 1 : access.shape[tileAxis]);
      return advance != 0;
    });
    if (!separates)
      return false;
  }
  return true;
}

bool tile_gpu::conflictsWithItself(Operation *op) {
  if (auto store = dyn_cast<tile::StoreOp>(op))
    return !writesDistinctTiles(store);
  if (auto store = dyn_cast<TmaStoreOp>(op))
    return !writesDistinctTiles(store);
  return !getProgramLoops(op).empty();
}

Operation *tile_gpu::findConflict(Operation *op,
                                  function_ref<bool(Operation *)> matters) {
  Operation *found = nullptr;
  getKernel(op).walk([&](Operation *other) {
    if (!found && mayConflict(op, other) && matters(other) &&
        (other != op || conflictsWithItself(op)))
      found = other;
  });
  return found;
}
