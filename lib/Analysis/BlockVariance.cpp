//===- BlockVariance.cpp - What differs between blocks --------------------===//

#include "tile/Analysis/BlockVariance.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The values that differ if `use` does.
static SmallVector<Value> getDependents(OpOperand &use) {
  Operation *user = use.getOwner();
  bool isYield = user->hasTrait<OpTrait::IsTerminator>();
  Operation *owner = isYield ? user->getParentOp() : user;
  size_t position = use.getOperandNumber();
  if (isa<scf::IfOp>(owner) && isYield)
    return {owner->getResult(position)};

  SmallVector<Value> dependents(owner->getResults());
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop) {
    for (Region &region : owner->getRegions())
      if (!region.empty())
        llvm::append_range(dependents, region.getArguments());
    return dependents;
  }
  if (isYield || position >= loop.getNumControlOperands()) {
    position -= isYield ? 0 : loop.getNumControlOperands();
    return {loop.getRegionIterArgs()[position], loop.getResult(position)};
  }
  // The upper bound only says which trip is the last.
  if (&use != &loop.getUpperBoundMutable())
    dependents.push_back(loop.getInductionVar());
  return dependents;
}

BlockVariance::BlockVariance(tile::KernelOp kernel,
                             function_ref<bool(Operation *)> isSource) {
  SmallVector<Value> unvisited;
  auto add = [&](ValueRange found) {
    for (Value value : found)
      if (values.insert(value).second)
        unvisited.push_back(value);
  };
  kernel.walk([&](Operation *op) {
    if (isSource(op))
      add(op->getResults());
  });
  while (!unvisited.empty())
    for (OpOperand &use : unvisited.pop_back_val().getUses())
      add(getDependents(use));
}

BlockVariance BlockVariance::alongAxis(tile::KernelOp kernel, int64_t axis) {
  return {kernel, [&](Operation *op) {
            auto id = dyn_cast<tile::BlockIdOp>(op);
            return id && std::cmp_equal(id.getAxis(), axis);
          }};
}

bool BlockVariance::varies(ValueRange some) const {
  return llvm::any_of(some,
                      [&](Value value) { return values.contains(value); });
}

bool BlockVariance::hasSameControl(Operation *op) const {
  for (op = op->getParentOp(); !isa<tile::KernelOp>(op);
       op = op->getParentOp()) {
    ValueRange control = op->getOperands();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      control = control.take_front(loop.getNumControlOperands());
    else if (auto repeat = dyn_cast<scf::WhileOp>(op))
      control = repeat.getConditionOp()->getOperands().take_front();
    if (varies(control))
      return false;
  }
  return true;
}
