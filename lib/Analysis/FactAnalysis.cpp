//===- FactAnalysis.cpp - Alignment and sign of integers and views --------===//

#include "tile/Analysis/FactAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// No larger divisor is of use, and the product of two of these still fits.
static constexpr int64_t maxDivisor = int64_t{1} << 24;

static int64_t getPowerOfTwoDivisor(int64_t value) {
  return int64_t{1} << llvm::countr_zero(
             static_cast<uint64_t>(value | maxDivisor));
}

/// The divisor of a static extent or stride, or else the stated one.
static int64_t getAxisDivisor(ArrayRef<int64_t> values,
                              ArrayRef<int64_t> stated, int axis) {
  if (ShapedType::isStatic(values[axis]))
    return getPowerOfTwoDivisor(values[axis]);
  return stated.empty() ? 1 : getPowerOfTwoDivisor(stated[axis]);
}

static int64_t getElementBytes(ViewType view) {
  return llvm::bit_ceil(
      llvm::divideCeil(view.getElementType().getIntOrFloatBitWidth(), 8U));
}

int64_t FactAnalysis::getBaseDivisor(TypedValue<ViewType> view) const {
  if (view.getDefiningOp<WorkspaceOp>())
    return workspaceAlignment;
  auto made = view.getDefiningOp<MakeViewOp>();
  if (!made || !made.getOffset())
    return getDivisor(getRoot(view));
  return std::min(getDivisor(made.getBase()),
                  getDivisor(made.getOffset()) *
                      getElementBytes(view.getType()));
}

int64_t FactAnalysis::getExtentDivisor(TypedValue<ViewType> view,
                                       int axis) const {
  if (auto made = view.getDefiningOp<MakeViewOp>())
    return getDivisor(made.getExtents()[axis]);
  FactsAttr facts = getFacts(view);
  return getAxisDivisor(view.getType().getShape(),
                        facts ? facts.getExtentDivisors() : ArrayRef<int64_t>(),
                        axis);
}

int64_t FactAnalysis::getStrideDivisor(TypedValue<ViewType> view,
                                       int axis) const {
  if (auto made = view.getDefiningOp<MakeViewOp>())
    return getDivisor(made.getStrides()[axis]);
  FactsAttr facts = getFacts(view);
  return getAxisDivisor(view.getType().getStrides(),
                        facts ? facts.getStrideDivisors() : ArrayRef<int64_t>(),
                        axis);
}

FactsAttr tile::getFacts(Value value) {
  auto param = dyn_cast<BlockArgument>(value);
  auto kernel = dyn_cast<KernelOp>(value.getParentBlock()->getParentOp());
  return param && kernel ? kernel.getFacts(param.getArgNumber()) : nullptr;
}

Value tile::getRoot(Value view) {
  auto made = view.getDefiningOp<MakeViewOp>();
  return made ? made.getBase() : view;
}

std::string tile::getViewName(Value view) {
  auto param = dyn_cast<BlockArgument>(getRoot(view));
  if (!param)
    return view.getDefiningOp<WorkspaceOp>() ? "workspace" : "address";
  return cast<KernelOp>(param.getOwner()->getParentOp())
      .getParamName(param.getArgNumber());
}

bool tile::isLaunchInvariant(Value value) {
  llvm::SmallSetVector<Value, 16> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (i == maxLaunchDepth || isa<FloatType, TensorType>(needed[i].getType()))
      return false;
    if (!op) {
      if (!isa<KernelOp>(Value(needed[i]).getParentBlock()->getParentOp()))
        return false;
      continue;
    }
    // A division that might fail has to wait until the kernel asks for it.
    bool isArithmetic =
        isa_and_present<arith::ArithDialect>(op->getDialect()) &&
        op->getNumResults() == 1 && isPure(op) && !isa<arith::BitcastOp>(op);
    if (!isArithmetic && !isa<MakeViewOp, ExtentOp, AssumeOp>(op))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

std::optional<int> tile::getUnitStrideAxis(TypedValue<ViewType> view) {
  FactsAttr facts = getFacts(view);
  if (std::optional<int64_t> axis =
          facts ? facts.getUnitStride() : std::nullopt)
    return static_cast<int>(*axis);
  auto made = view.getDefiningOp<MakeViewOp>();
  ArrayRef<int64_t> strides = view.getType().getStrides();
  for (int axis = static_cast<int>(strides.size()) - 1; axis >= 0; --axis)
    if (made ? matchPattern(made.getStrides()[axis], m_One())
             : strides[axis] == 1)
      return axis;
  return std::nullopt;
}

int64_t Access::getElementBytes() const {
  return ::getElementBytes(view.getType());
}

std::optional<int> Access::getContiguousAxis() const {
  std::optional<int> axis = getUnitStrideAxis(view);
  if (!axis || *axis < getViewAxis(0))
    return std::nullopt;
  return *axis - getViewAxis(0);
}

FactAnalysis::FactAnalysis(Operation *kernel) {
  Block &body = kernel->getRegion(0).front();
  for (Value param : body.getArguments())
    if (FactsAttr stated = getFacts(param))
      facts[param] = {getPowerOfTwoDivisor(stated.getDivisor()), false};
  // Loop-carried values start as good as their initial values, and only get
  // worse, so this ends.
  do {
    changed = false;
    visit(body);
  } while (changed);
}

void FactAnalysis::meet(Value value, Fact fact) {
  Fact &known = facts.try_emplace(value, fact).first->second;
  Fact both = {std::min(known.divisor, fact.divisor),
               known.isNonNegative && fact.isNonNegative};
  changed |= both != known;
  known = both;
}

void FactAnalysis::meet(ValueRange values, ValueRange sources) {
  for (auto [value, source] : llvm::zip_equal(values, sources))
    meet(value, lookup(source));
}

void FactAnalysis::visit(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      Fact lower = lookup(loop.getLowerBound());
      meet(loop.getInductionVar(),
           {std::min(lower.divisor, getDivisor(loop.getStep())),
            lower.isNonNegative && !loop.getUnsignedCmp()});
      meet(loop.getRegionIterArgs(), loop.getInitArgs());
      visit(*loop.getBody());
      meet(loop.getRegionIterArgs(), loop.getYieldedValues());
      meet(loop.getResults(), loop.getRegionIterArgs());
      continue;
    }
    for (Region &region : op.getRegions()) {
      for (Block &nested : region) {
        visit(nested);
        if (isa<scf::IfOp>(op))
          meet(op.getResults(), nested.getTerminator()->getOperands());
      }
    }
    if (op.getNumRegions() == 0 && op.getNumResults() == 1 &&
        (op.getResult(0).getType().isIntOrIndex() || isa<IntToPtrOp>(op)))
      meet(op.getResult(0), infer(&op));
  }
}

FactAnalysis::Fact FactAnalysis::infer(Operation *op) const {
  APInt constant;
  if (matchPattern(op, m_ConstantInt(&constant)))
    return {getPowerOfTwoDivisor(constant.getSExtValue()),
            constant.isNonNegative()};

  unsigned numOperands = op->getNumOperands();
  // The last two operands, which for a select are its arms.
  Fact lhs = numOperands > 1 ? lookup(op->getOperand(numOperands - 2)) : Fact();
  Fact rhs = numOperands > 0 ? lookup(op->getOperand(numOperands - 1)) : Fact();
  int64_t common = std::min(lhs.divisor, rhs.divisor);
  bool both = lhs.isNonNegative && rhs.isNonNegative;
  // An index is taken not to overflow; narrower arithmetic may wrap.
  Type type = op->getResult(0).getType();
  bool cannotWrap = type.isIndex();
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    cannotWrap |= flags.hasNoSignedWrap();
  int64_t rhsValue = 0;
  if (numOperands == 2 &&
      matchPattern(op->getOperand(1), m_ConstantInt(&constant)))
    rhsValue = constant.getSExtValue();

  return TypeSwitch<Operation *, Fact>(op)
      .Case<BlockIdOp, BlockCountOp, tile_gpu::ClusterRankOp,
            tile_gpu::PhysicalIdOp>([](auto) { return Fact{1, true}; })
      .Case([&](ExtentOp extent) {
        return Fact{getExtentDivisor(extent.getView(),
                                     static_cast<int>(extent.getAxis())),
                    true};
      })
      .Case([&](AssumeOp assume) {
        int64_t promised =
            getPowerOfTwoDivisor(static_cast<int64_t>(assume.getDivisor()));
        return Fact{std::max(rhs.divisor, promised), rhs.isNonNegative};
      })
      .Case([&](arith::AddIOp) { return Fact{common, both && cannotWrap}; })
      .Case([&](arith::SubIOp) { return Fact{common, false}; })
      .Case([&](arith::MulIOp) {
        return Fact{getPowerOfTwoDivisor(lhs.divisor * rhs.divisor),
                    both && cannotWrap};
      })
      .Case([&](arith::ShLIOp) {
        int64_t shift = std::clamp<int64_t>(rhsValue, 0, 24);
        return Fact{getPowerOfTwoDivisor(lhs.divisor << shift),
                    lhs.isNonNegative && cannotWrap};
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
            arith::CeilDivUIOp, arith::FloorDivSIOp>([&](auto) {
        bool isExact = rhsValue > 0 && lhs.divisor % rhsValue == 0;
        return Fact{isExact ? lhs.divisor / rhsValue : 1, both};
      })
      .Case<arith::ShRSIOp, arith::ShRUIOp>(
          [&](auto) { return Fact{1, lhs.isNonNegative}; })
      .Case<arith::RemSIOp, arith::RemUIOp>(
          [&](auto) { return Fact{common, lhs.isNonNegative}; })
      .Case([&](arith::AndIOp) {
        return Fact{std::max(lhs.divisor, rhs.divisor),
                    lhs.isNonNegative || rhs.isNonNegative};
      })
      .Case<arith::MaxSIOp, arith::MinUIOp>([&](auto) {
        return Fact{common, lhs.isNonNegative || rhs.isNonNegative};
      })
      .Case<arith::MinSIOp, arith::MaxUIOp, arith::OrIOp, arith::XOrIOp,
            arith::SelectOp>([&](auto) { return Fact{common, both}; })
      .Case<arith::ExtSIOp, IntToPtrOp>([&](auto) { return rhs; })
      .Case([&](arith::ExtUIOp) { return Fact{rhs.divisor, true}; })
      .Case([&](arith::TruncIOp) { return Fact{rhs.divisor, false}; })
      .Case([&](arith::IndexCastOp) {
        return Fact{rhs.divisor, rhs.isNonNegative && type.isIndex()};
      })
      .Case([&](arith::IndexCastUIOp cast) {
        return Fact{rhs.divisor,
                    type.isIndex() && !cast.getIn().getType().isInteger(64)};
      })
      .Default(Fact());
}

int64_t FactAnalysis::getRowAlignment(const Access &access) const {
  int64_t elementBytes = access.getElementBytes();
  std::optional<int> contiguous = access.getContiguousAxis();
  if (!contiguous)
    return elementBytes;
  int unitAxis = access.getViewAxis(*contiguous);
  int64_t elements = getDivisor(access.offsets[unitAxis]);
  for (int axis = 0; axis < access.view.getType().getRank(); ++axis)
    if (axis != unitAxis)
      elements = std::min(elements, getStrideDivisor(access.view, axis));
  return std::clamp(getBaseDivisor(access.view), elementBytes,
                    elements * elementBytes);
}

int64_t FactAnalysis::getRowLengthDivisor(const Access &access) const {
  std::optional<int> axis = getUnitStrideAxis(access.view);
  return access.getElementBytes() *
         (axis ? getExtentDivisor(access.view, *axis) : 1);
}

int64_t FactAnalysis::getVectorWidth(const Access &access,
                                     int64_t maxBytes) const {
  std::optional<int> contiguous = access.getContiguousAxis();
  if (!contiguous)
    return 1;
  int64_t bytes = std::min(
      {maxBytes, getRowAlignment(access), getRowLengthDivisor(access)});
  return std::min(bytes / access.getElementBytes(),
                  getPowerOfTwoDivisor(access.shape[*contiguous]));
}

int64_t FactAnalysis::getRunWidth(TypedValue<ViewType> view,
                                  int64_t maxBytes) const {
  std::optional<int> unitAxis = getUnitStrideAxis(view);
  if (!unitAxis)
    return 0;
  int64_t bytes = std::min(maxBytes, getBaseDivisor(view));
  int64_t width = std::max<int64_t>(bytes / getElementBytes(view.getType()), 1);
  for (int axis = 0; axis < view.getType().getRank(); ++axis)
    width = std::min(width, axis == unitAxis ? getExtentDivisor(view, axis)
                                             : getStrideDivisor(view, axis));
  return width;
}
