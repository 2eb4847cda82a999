//===- Runs.cpp - Index tiles, one element for each run -------------------===//

#include "Runs.h"

#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static ArrayRef<int64_t> getShape(Value tile) {
  return getTileType(tile.getType()).getShape();
}

/// The source's axis that a broadcast or reshape makes `axis`. It is negative
/// if the source is repeated along `axis`, and absent if axes are mixed.
static std::optional<int> getSourceAxis(Operation *op, int axis) {
  ArrayRef<int64_t> from = getShape(op->getOperand(0));
  ArrayRef<int64_t> to = getShape(op->getResult(0));
  if (isa<tile::BroadcastOp>(op)) {
    int source = axis - static_cast<int>(to.size() - from.size());
    return source < 0 || from[source] == 1 ? -1 : source;
  }
  for (int source = 0; source < std::ssize(from); ++source)
    if (from[source] == to[axis] && llvm::product_of(from.take_front(source)) ==
                                        llvm::product_of(to.take_front(axis)))
      return source;
  return std::nullopt;
}

static bool keepsValue(Operation *op) {
  return isa<arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
             arith::IndexCastUIOp>(op);
}

bool Runs::isAligned(Value tile, int depth) const {
  constexpr int maxDepth = 8;
  APInt constant;
  if (matchPattern(tile, m_ConstantInt(&constant)))
    return constant.getSExtValue() % width == 0;
  Operation *op = tile.getDefiningOp();
  if (!op || depth == maxDepth)
    return false;
  if (auto splat = dyn_cast<tile::SplatOp>(op))
    return facts.getDivisor(splat.getValue()) % width == 0;
  auto holds = [&](Value operand) { return isAligned(operand, depth + 1); };
  if (isa<arith::MulIOp>(op))
    return llvm::any_of(op->getOperands(), holds);
  return (keepsValue(op) ||
          isa<arith::AddIOp, arith::SubIOp, tile::BroadcastOp, tile::ReshapeOp>(
              op)) &&
         llvm::all_of(op->getOperands(), holds);
}

Runs::Kind Runs::classifyElementwise(Operation *op, int axis) {
  SmallVector<Kind> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return isa<TensorType>(operand.getType()) ? classify(operand, axis)
                                                  : Kind::Uniform;
      });
  if (llvm::all_of(operands, [](Kind kind) { return kind == Kind::Uniform; }))
    return Kind::Uniform;
  // A run is aligned, so no wrap falls inside one.
  if (keepsValue(op))
    return operands[0];
  auto meetsAligned = [&](int counting) {
    return operands[counting] == Kind::Counting &&
           operands[1 - counting] == Kind::Uniform &&
           isAligned(op->getOperand(1 - counting));
  };
  if (isa<arith::AddIOp>(op) && (meetsAligned(0) || meetsAligned(1)))
    return Kind::Counting;
  using enum arith::CmpIPredicate;
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (compare &&
      llvm::is_contained({slt, ult, sge, uge}, compare.getPredicate()) &&
      meetsAligned(0))
    return Kind::Uniform;
  return Kind::Unknown;
}

Runs::Kind Runs::classify(Value tile, int axis) {
  Operation *op = tile.getDefiningOp();
  if (!op || kinds.contains({tile, axis}))
    return kinds.lookup({tile, axis});
  Kind kind = Kind::Unknown;
  if (isa<tile::SplatOp, arith::ConstantOp>(op)) {
    kind = Kind::Uniform;
  } else if (auto iota = dyn_cast<tile::IotaOp>(op)) {
    if (std::cmp_not_equal(iota.getAxis(), axis))
      kind = Kind::Uniform;
    else if (!getElementTypeOrSelf(tile).isInteger(1))
      kind = Kind::Counting;
  } else if (isa<tile::BroadcastOp, tile::ReshapeOp>(op)) {
    if (std::optional<int> source = getSourceAxis(op, axis))
      kind = *source < 0 ? Kind::Uniform : classify(op->getOperand(0), *source);
  } else if (isa<arith::ArithDialect>(op->getDialect()) &&
             op->getNumResults() == 1) {
    kind = classifyElementwise(op, axis);
  }
  return kinds[{tile, axis}] = kind;
}

Value Runs::getFirsts(Value tile, int axis) {
  if (Value known = firsts.lookup({tile, axis}))
    return known;
  SmallVector<int64_t> shape(getShape(tile));
  shape[axis] /= width;
  RankedTensorType type = getTileType(tile.getType()).clone(shape);

  Operation *op = tile.getDefiningOp();
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Operation *copy = builder.clone(*op);
  Value result = copy->getResult(0);
  result.setType(type);
  int source = isa<tile::BroadcastOp, tile::ReshapeOp>(op)
                   ? getSourceAxis(op, axis).value_or(-1)
                   : axis;
  for (OpOperand &operand : copy->getOpOperands())
    if (source >= 0 && isa<TensorType>(operand.get().getType()))
      operand.set(getFirsts(operand.get(), source));
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
  if (isa<tile::IotaOp>(op) && classify(tile, axis) == Kind::Counting) {
    Value step = arith::ConstantOp::create(
        builder, builder.getIntegerAttr(type.getElementType(), width));
    result = arith::MulIOp::create(builder, result,
                                   tile::SplatOp::create(builder, type, step));
  }
  return firsts[{tile, axis}] = result;
}
