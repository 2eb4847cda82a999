//===- Slice.cpp - The part of a program that one role needs --------------===//

#include "Slice.h"

#include "mlir/Transforms/RegionUtils.h"
#include "tile/Analysis/MemoryOrder.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Any other operation is kept whole, with all that is inside it.
static bool isDivisible(Operation *op) {
  return isa<scf::ForOp, scf::IfOp>(op);
}

bool Slice::needsComputeWarps() const {
  return llvm::any_of(ops, llvm::IsaPred<scf::WhileOp>) ||
         llvm::any_of(values, [](Value value) {
           return isa<TensorType>(value.getType());
         });
}

bool Slice::canRunAhead() const {
  return llvm::none_of(ops, [](Operation *op) {
    if (getAccessedView(op))
      return isGlobalWrite(op) ||
             findConflict(op, [](Operation *) { return true; });
    return isa<AccumulatorOp, MmaOp, tile::ReduceOp, tile::ScanOp,
               scf::WhileOp>(op);
  });
}

int64_t Slice::getLargestTile() const {
  int64_t largest = 0;
  for (Value value : values)
    if (auto tile = dyn_cast<RankedTensorType>(value.getType()))
      largest = std::max(largest, tile.getNumElements());
  return largest;
}

void Slice::cloneInto(RoleOp role) {
  auto builder = OpBuilder::atBlockBegin(&role.getRegion().emplaceBlock());
  for (Operation &op : *role->getBlock())
    if (ops.contains(&op))
      clone(builder, &op);
}

void Slice::keep(Operation *op) {
  // Declarations are shared by the roles.
  if (isa<tile::KernelOp, tile::WorkspaceOp, AllocOp, TmemAllocOp, ChannelOp>(
          op) ||
      !ops.insert(op).second)
    return;
  keep(op->getParentOp());
  if (!isDivisible(op))
    visitUsedValuesDefinedAbove(op->getRegions(),
                                [&](OpOperand *use) { keep(use->get()); });
  // A loop's initial values are needed only if what they start is.
  auto loop = dyn_cast<scf::ForOp>(op);
  for (Value operand :
       op->getOperands().drop_back(loop ? loop.getNumResults() : 0))
    keep(operand);
}

void Slice::keepDefinition(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (loop && value != loop.getInductionVar())
      keep(Value(loop.getTiedLoopResult(argument)));
    return;
  }
  Operation *op = value.getDefiningOp();
  keep(op);
  if (!isDivisible(op))
    return;
  unsigned position = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    keep(loop.getInitArgs()[position]);
  for (Region &region : op->getRegions())
    keep(region.front().getTerminator()->getOperand(position));
}

void Slice::cloneBody(Block &from, Block &to, ArrayRef<unsigned> results) {
  to.clear();
  auto builder = OpBuilder::atBlockBegin(&to);
  for (Operation &op : from)
    if (ops.contains(&op))
      clone(builder, &op);
  Operation *yield = from.getTerminator();
  scf::YieldOp::create(builder, yield->getLoc(),
                       llvm::map_to_vector(results, [&](unsigned position) {
                         return mapping.lookupOrDefault(
                             yield->getOperand(position));
                       }));
}

void Slice::clone(OpBuilder &builder, Operation *op) {
  if (!isDivisible(op)) {
    builder.clone(*op, mapping);
    return;
  }
  SmallVector<unsigned> results;
  SmallVector<Type> types;
  for (OpResult result : op->getResults()) {
    if (values.contains(result)) {
      results.push_back(result.getResultNumber());
      types.push_back(result.getType());
    }
  }
  auto lookup = [&](Value value) { return mapping.lookupOrDefault(value); };

  Operation *copy = nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto newLoop = scf::ForOp::create(
        builder, op->getLoc(), lookup(loop.getLowerBound()),
        lookup(loop.getUpperBound()), lookup(loop.getStep()),
        llvm::map_to_vector(
            results, [&](unsigned i) { return lookup(loop.getInitArgs()[i]); }),
        nullptr, loop.getUnsignedCmp());
    mapping.map(loop.getInductionVar(), newLoop.getInductionVar());
    for (auto [i, carried] : llvm::zip(results, newLoop.getRegionIterArgs()))
      mapping.map(loop.getRegionIterArgs()[i], carried);
    copy = newLoop;
  } else {
    auto branch = cast<scf::IfOp>(op);
    copy = scf::IfOp::create(builder, op->getLoc(), types,
                             lookup(branch.getCondition()),
                             /*addThenBlock=*/true,
                             /*addElseBlock=*/branch.elseBlock() != nullptr);
  }
  copy->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), copy->getRegions()))
    if (!from.empty())
      cloneBody(from.front(), to.front(), results);
  for (auto [i, result] : llvm::zip_equal(results, copy->getResults()))
    mapping.map(op->getResult(i), result);
}
