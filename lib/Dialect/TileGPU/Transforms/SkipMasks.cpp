//===- SkipMasks.cpp - Masks that most trips of a loop do without ---------===//

#include "mlir/IR/Matchers.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SKIPMASKSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using Predicate = arith::CmpIPredicate;

/// With fewer elements in a thread, the test costs as much as the mask.
static constexpr int64_t minElementsPerThread = 8;

namespace {

/// Every element of an integer tile is `low` plus 0 to `width`, wrapping as its
/// type does; provided that `holds`, if there is one, is true.
struct Span {
  Value low;
  int64_t width = 0;
  Value holds;
};

/// Builds scalar conditions under which all elements of a mask are alike.
class Prover {
public:
  explicit Prover(ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// A condition under which each element of `mask` is `truth`, or null.
  Value prove(Value mask, bool truth) {
    if (!proofs[truth].contains(mask)) {
      Value proof = deriveProof(mask, truth);
      proofs[truth][mask] = proof;
    }
    return proofs[truth][mask];
  }

private:
  Value deriveProof(Value mask, bool truth);
  Value proveComparison(Predicate predicate, Value lhs, Value rhs);
  std::optional<Span> getSpan(Value tile);
  std::optional<Span> deriveSpan(Operation *op, Type element);
  std::optional<Span> convertSpan(Operation *cast, Span span, Type element);

  Value number(Type type, int64_t value) {
    return arith::ConstantOp::create(builder,
                                     builder.getIntegerAttr(type, value));
  }
  Value getHigh(const Span &span) {
    return builder.createOrFold<arith::AddIOp>(
        span.low, number(span.low.getType(), span.width));
  }
  Value both(Value lhs, Value rhs) {
    if (lhs && rhs)
      return builder.createOrFold<arith::AndIOp>(lhs, rhs);
    return lhs ? lhs : rhs;
  }
  /// That `span` holds, and does not wrap.
  Value isInterval(const Span &span, bool isSigned) {
    return both(span.holds, builder.createOrFold<arith::CmpIOp>(
                                isSigned ? Predicate::sle : Predicate::ule,
                                span.low, getHigh(span)));
  }

  ImplicitLocOpBuilder &builder;
  std::array<DenseMap<Value, Value>, 2> proofs;
  DenseMap<Value, std::optional<Span>> spans;
};

} // namespace

/// The tile that has the same set of elements as `tile`, before any
/// rearranging.
static Value skipShapeOps(Value tile) {
  while (isa_and_present<tile::BroadcastOp, tile::ReshapeOp, tile::TransposeOp>(
      tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return tile;
}

static std::optional<int64_t> getConstant(Value tile) {
  tile = skipShapeOps(tile);
  if (auto splat = tile.getDefiningOp<tile::SplatOp>())
    tile = splat.getValue();
  APInt value;
  if (!matchPattern(tile, m_ConstantInt(&value)))
    return std::nullopt;
  return value.getSExtValue();
}

std::optional<Span> Prover::getSpan(Value tile) {
  tile = skipShapeOps(tile);
  if (auto known = spans.find(tile); known != spans.end())
    return known->second;
  Type element = getElementTypeOrSelf(tile);
  std::optional<Span> span;
  if (std::optional<int64_t> constant = getConstant(tile))
    span = {number(element, *constant)};
  else if (Operation *op = tile.getDefiningOp())
    span = deriveSpan(op, element);
  // A span must not lap its type, and products of widths must not overflow.
  int64_t bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  if (span && span->width >= int64_t{1} << std::min<int64_t>(bits - 1, 31))
    span.reset();
  return spans[tile] = span;
}

std::optional<Span> Prover::convertSpan(Operation *cast, Span span,
                                        Type element) {
  if (!isa<arith::TruncIOp>(cast))
    span.holds =
        isInterval(span, isa<arith::ExtSIOp, arith::IndexCastOp>(cast));
  span.low = builder
                 .create(builder.getLoc(), cast->getName().getIdentifier(),
                         span.low, element)
                 ->getResult(0);
  return span;
}

std::optional<Span> Prover::deriveSpan(Operation *op, Type element) {
  if (auto splat = dyn_cast<tile::SplatOp>(op))
    return Span{splat.getValue()};
  if (auto iota = dyn_cast<tile::IotaOp>(op))
    return Span{number(element, 0),
                iota.getType().getDimSize(iota.getAxis()) - 1};
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
          arith::IndexCastUIOp>(op)) {
    std::optional<Span> source = getSpan(op->getOperand(0));
    return source ? convertSpan(op, *source, element) : std::nullopt;
  }
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp,
           arith::MaxSIOp>(op))
    return std::nullopt;

  std::optional<Span> lhs = getSpan(op->getOperand(0));
  std::optional<Span> rhs = getSpan(op->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op)) {
    Value low = isa<arith::MinSIOp>(op)
                    ? builder.createOrFold<arith::MinSIOp>(lhs->low, rhs->low)
                    : builder.createOrFold<arith::MaxSIOp>(lhs->low, rhs->low);
    Value holds = isInterval(*lhs, /*isSigned=*/true);
    return Span{low, std::max(lhs->width, rhs->width),
                both(holds, isInterval(*rhs, /*isSigned=*/true))};
  }
  Value holds = both(lhs->holds, rhs->holds);
  if (isa<arith::AddIOp>(op))
    return Span{builder.createOrFold<arith::AddIOp>(lhs->low, rhs->low),
                lhs->width + rhs->width, holds};
  if (isa<arith::SubIOp>(op))
    return Span{builder.createOrFold<arith::SubIOp>(lhs->low, getHigh(*rhs)),
                lhs->width + rhs->width, holds};
  std::optional<int64_t> factor = getConstant(op->getOperand(1));
  if (!factor)
    factor = getConstant(op->getOperand(0));
  if (!factor || !llvm::isUInt<31>(*factor))
    return std::nullopt;
  return Span{builder.createOrFold<arith::MulIOp>(lhs->low, rhs->low),
              (lhs->width + rhs->width) * *factor, holds};
}

Value Prover::proveComparison(Predicate predicate, Value lhs, Value rhs) {
  using enum arith::CmpIPredicate;
  if (predicate == eq || predicate == ne)
    return {};
  std::optional<Span> left = getSpan(lhs);
  std::optional<Span> right = getSpan(rhs);
  if (!left || !right)
    return {};
  // The two elements that come closest to failing decide.
  bool isLess = llvm::is_contained({slt, sle, ult, ule}, predicate);
  Value passes = builder.createOrFold<arith::CmpIOp>(
      predicate, isLess ? getHigh(*left) : left->low,
      isLess ? right->low : getHigh(*right));
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  passes = both(passes, isInterval(*left, isSigned));
  return both(passes, isInterval(*right, isSigned));
}

Value Prover::deriveProof(Value mask, bool truth) {
  Operation *op = skipShapeOps(mask).getDefiningOp();
  if (auto splat = dyn_cast_if_present<tile::SplatOp>(op))
    return builder.createOrFold<arith::CmpIOp>(
        truth ? Predicate::ne : Predicate::eq, splat.getValue(),
        number(builder.getI1Type(), 0));
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(op))
    return proveComparison(truth
                               ? compare.getPredicate()
                               : arith::invertPredicate(compare.getPredicate()),
                           compare.getLhs(), compare.getRhs());
  if (auto flip = dyn_cast_if_present<arith::XOrIOp>(op)) {
    std::optional<int64_t> bit = getConstant(flip.getRhs());
    return bit ? prove(flip.getLhs(), truth == (*bit == 0)) : Value();
  }
  if (!isa_and_present<arith::AndIOp, arith::OrIOp>(op))
    return {};
  Value lhs = prove(op->getOperand(0), truth);
  Value rhs = prove(op->getOperand(1), truth);
  if (isa<arith::AndIOp>(op) == truth)
    return lhs && rhs ? both(lhs, rhs) : Value();
  if (lhs && rhs)
    return builder.createOrFold<arith::OrIOp>(lhs, rhs);
  return lhs ? lhs : rhs;
}

static bool isUniform(Value tile) {
  return isa_and_present<tile::SplatOp, arith::ConstantOp>(
      skipShapeOps(tile).getDefiningOp());
}

/// Moves the tiles that only `branch` needs into it. Those from outside the
/// loop come too, since they would hold registers through all trips.
static void sinkMask(Block *branch) {
  for (Operation *op = &branch->back(); op; op = op->getPrevNode()) {
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (source && source->getBlock() != branch && isPure(source) &&
          source->getNumRegions() == 0 && getTileType(operand.getType()) &&
          getElementTypeOrSelf(operand).isIntOrIndex() &&
          llvm::all_of(source->getUsers(), [&](Operation *user) {
            return user->getBlock() == branch && !user->isBeforeInBlock(op);
          }))
        source->moveBefore(op);
    }
  }
}

static void skipMask(arith::SelectOp select) {
  // What stands in for masked elements is the exception.
  bool truth = isUniform(select.getFalseValue());
  if (truth == isUniform(select.getTrueValue()))
    return;
  Value usual = truth ? select.getTrueValue() : select.getFalseValue();

  Operation *beforeTest = select->getPrevNode();
  ImplicitLocOpBuilder builder(select.getLoc(), select);
  Value isUnmasked = Prover(builder).prove(select.getCondition(), truth);
  scf::IfOp branch;
  if (isUnmasked && !matchPattern(isUnmasked, m_Zero()))
    branch = scf::IfOp::create(builder, select.getType(), isUnmasked,
                               /*withElseRegion=*/true);
  // What the prover tried in vain.
  for (Operation *op = select->getPrevNode(); op != beforeTest;)
    if (Operation *tried = std::exchange(op, op->getPrevNode());
        tried != branch && tried->use_empty())
      tried->erase();
  if (!branch)
    return;
  branch->setAttr(usualAttrName, builder.getUnitAttr());
  select->replaceAllUsesWith(branch);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, usual);
  builder.setInsertionPointToStart(branch.elseBlock());
  select->moveBefore(scf::YieldOp::create(builder, select.getResult()));
  sinkMask(branch.elseBlock());
}

static bool isWorthSkipping(arith::SelectOp select) {
  auto mask = dyn_cast<RankedTensorType>(select.getCondition().getType());
  auto role = select->getParentOfType<RoleOp>();
  return mask && !mask.getEncoding() && role &&
         !getProgramLoops(select).empty() &&
         mask.getNumElements() >=
             minElementsPerThread * layout::lanesPerWarp * role.getWarps();
}

namespace {
struct SkipMasksPass : tile_gpu::impl::SkipMasksPassBase<SkipMasksPass> {
  void runOnOperation() override {
    if (!containsOp<MmaOp>(getOperation()))
      return;
    SmallVector<arith::SelectOp> selects;
    getOperation().walk([&](arith::SelectOp select) {
      if (isWorthSkipping(select))
        selects.push_back(select);
    });
    llvm::for_each(selects, skipMask);
  }
};
} // namespace
