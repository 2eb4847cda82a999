//===- PairBlocks.cpp - Two blocks for a tall tile ------------------------===//
//
// A pair of blocks can run one instruction of 256 rows, for which each loads
// its own rows of the left operand and only half of the right one. The blocks
// share nothing else, so all other work must split by rows too.
//
//===----------------------------------------------------------------------===//

#include "PairBlocks.h"

#include "tile/Analysis/MemoryOrder.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t pairRows = 2 * target::tmem::numLanes;

static bool isTall(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile && tile.getRank() == 2 && tile.getDimSize(0) == pairRows;
}

static void halveType(Value value, int axis) {
  auto type = cast<RankedTensorType>(value.getType());
  SmallVector<int64_t, 2> shape(type.getShape());
  shape[axis] /= 2;
  value.setType(type.clone(shape));
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                              .resizeSplat(type.clone(shape)));
}

/// Moves an access of the `half` tile along `axis`, in the second block.
template <typename OpType>
static void advance(OpType access, Value half, int axis) {
  ImplicitLocOpBuilder builder(access.getLoc(), access);
  OpOperand &offset =
      access.getOffsetsMutable()[access.getOffsets().size() - 2 + axis];
  Value rank = ClusterRankOp::create(builder);
  Value distance = arith::MulIOp::create(
      builder, rank,
      arith::ConstantIndexOp::create(
          builder, getTileType(half.getType()).getDimSize(axis)));
  offset.set(arith::AddIOp::create(builder, offset.get(), distance));
}

void tile_gpu::halveOperand(Value operand, int axis) {
  halveType(operand, axis);
  if (auto transpose = operand.getDefiningOp<tile::TransposeOp>())
    halveOperand(transpose.getSource(),
                 static_cast<int>(transpose.getPermutation()[axis]));
  else
    advance(operand.getDefiningOp<tile::LoadOp>(), operand, axis);
}

/// Collects the load and the transposes of `operand`, if only it uses them.
static bool collectOperand(Value operand, DenseSet<Operation *> &ops) {
  Operation *op = operand.getDefiningOp();
  if (!operand.hasOneUse() ||
      !isa_and_present<tile::LoadOp, tile::TransposeOp>(op))
    return false;
  ops.insert(op);
  if (isa<tile::LoadOp>(op))
    return !findConflict(op, [](Operation *) { return true; });
  return collectOperand(op->getOperand(0), ops);
}

/// Whether the blocks would have to wait for each other around `store`.
static bool needsOrder(tile::StoreOp store) {
  return findConflict(store,
                      [&](Operation *other) {
                        if (!mayPrecede(store, other) &&
                            !mayPrecede(other, store))
                          return false;
                        auto load = dyn_cast<tile::LoadOp>(other);
                        return !load || load.getView() != store.getView() ||
                               load.getOffsets() != store.getOffsets() ||
                               load.getType().getShape() !=
                                   store.getValue().getType().getShape();
                      }) ||
         conflictsWithItself(store);
}

static bool splitsByRows(Operation *op) {
  if (auto store = dyn_cast<tile::StoreOp>(op))
    return isTall(store.getValue().getType()) && !needsOrder(store);
  if (auto broadcast = dyn_cast<tile::BroadcastOp>(op))
    return !isTall(broadcast.getSource().getType()) ||
           isTall(broadcast.getType());
  if (isa<tile::KernelOp, tile::GridOp, scf::ForOp, scf::IfOp, scf::YieldOp,
          tile::LoadOp, tile::SplatOp, arith::ConstantOp, tile::MmaOp>(op) ||
      op->hasTrait<OpTrait::Elementwise>())
    return true;
  return isMemoryEffectFree(op) && !isa<tile::WorkspaceOp, scf::WhileOp>(op) &&
         llvm::none_of(op->getOperandTypes(), isTall) &&
         llvm::none_of(op->getResultTypes(), isTall);
}

/// Says why the kernel cannot be paired, or else collects what makes operands.
static std::optional<std::string>
findObstacle(tile::KernelOp kernel, ArrayRef<Product> products,
             DenseSet<Operation *> &operands) {
  if (products.empty())
    return "the kernel has no product";
  for (const Product &product : products) {
    if (!product.usesTensorMemory() || !isa<tile::MmaOp>(product.op))
      return "a product has scales, or is not in tensor memory";
    int64_t width = product.getType().getDimSize(1);
    if (!isTall(product.getType()) || width % 32 != 0 ||
        width > product.route.atom->maxN)
      return "a product does not have 256 rows, and a multiple of 32 up to 256 "
             "columns";
    for (bool isLhs : {true, false})
      if (product.isExpanded(isLhs) ||
          !collectOperand(product.getOperand(isLhs), operands))
        return "an operand is not a load for this product alone, in a form "
               "that "
               "the instruction reads, of memory that the block does not write";
  }
  Operation *mixer = nullptr;
  kernel.walk([&](Operation *op) {
    if (!mixer && !operands.contains(op) && !splitsByRows(op))
      mixer = op;
  });
  if (mixer)
    return ("'" + mixer->getName().getStringRef() + "' does not split by rows")
        .str();
  return std::nullopt;
}

LogicalResult tile_gpu::pairBlocks(tile::KernelOp kernel,
                                   ArrayRef<Product> products) {
  Schedule schedule = Schedule::of(kernel);
  bool isWanted =
      schedule.cluster
          ? schedule.cluster == 2
          : llvm::any_of(products, [](const Product &product) {
              return product.usesTensorMemory() && isTall(product.getType());
            });
  if (!isWanted || containsOp<ClusterRankOp>(kernel))
    return success();
  DenseSet<Operation *> operands;
  if (std::optional<std::string> obstacle =
          findObstacle(kernel, products, operands)) {
    (schedule.cluster ? emitError(kernel.getLoc())
                      : emitRemark(kernel.getLoc()))
        << "two blocks cannot share a tile, because " << *obstacle;
    return failure(schedule.cluster.has_value());
  }

  kernel.getBodyRegion().walk([&](Operation *op) {
    SmallVector<Value> defined(op->getResults());
    for (Region &region : op->getRegions())
      if (!region.empty())
        llvm::append_range(defined, region.getArguments());
    for (Value value : defined) {
      if (operands.contains(op) || !isTall(value.getType()))
        continue;
      halveType(value, 0);
      if (auto load = dyn_cast<tile::LoadOp>(op))
        advance(load, value, 0);
    }
  });
  kernel.walk([](tile::StoreOp store) { advance(store, store.getValue(), 0); });
  for (const Product &product : products)
    halveOperand(product.getOperand(true), 0);
  schedule.cluster = 2;
  schedule.attachTo(kernel);
  return success();
}
