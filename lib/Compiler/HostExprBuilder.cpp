//===- HostExprBuilder.cpp - IR values that a launch can compute ----------===//
//
// An expression holds an integer of any width sign-extended to 64 bits.
//
//===----------------------------------------------------------------------===//

#include "HostExprBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/FactAnalysis.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using tilejit::compiler::HostExprBuilder;
using tilejit::runtime::HostExpr;
using HostOp = HostExpr::Op;

static unsigned getWidth(Value value) {
  return value.getType().isIndex() ? 64
                                   : value.getType().getIntOrFloatBitWidth();
}

static HostOp getComparison(arith::CmpIPredicate predicate) {
  // In the order of the predicates.
  constexpr std::array comparisons = {
      HostOp::Eq,  HostOp::Ne,  HostOp::LtS, HostOp::LeS, HostOp::GtS,
      HostOp::GeS, HostOp::LtU, HostOp::LeU, HostOp::GtU, HostOp::GeU};
  return comparisons[static_cast<size_t>(predicate)];
}

static std::optional<HostOp> getBinaryOp(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return getComparison(compare.getPredicate());
  return StringSwitch<std::optional<HostOp>>(op->getName().getStringRef())
      .Case("arith.addi", HostOp::Add)
      .Case("arith.subi", HostOp::Sub)
      .Case("arith.muli", HostOp::Mul)
      .Case("arith.divsi", HostOp::DivS)
      .Case("arith.divui", HostOp::DivU)
      .Case("arith.ceildivsi", HostOp::CeilDivS)
      .Case("arith.ceildivui", HostOp::CeilDivU)
      .Case("arith.floordivsi", HostOp::FloorDivS)
      .Case("arith.remsi", HostOp::RemS)
      .Case("arith.remui", HostOp::RemU)
      .Case("arith.minsi", HostOp::MinS)
      .Case("arith.minui", HostOp::MinU)
      .Case("arith.maxsi", HostOp::MaxS)
      .Case("arith.maxui", HostOp::MaxU)
      .Case("arith.andi", HostOp::And)
      .Case("arith.ori", HostOp::Or)
      .Case("arith.xori", HostOp::Xor)
      .Case("arith.shli", HostOp::Shl)
      .Case("arith.shrsi", HostOp::ShrS)
      .Case("arith.shrui", HostOp::ShrU)
      .Default(std::nullopt);
}

/// The upper `width` bits of a product, which are at most 32, or 64.
static HostExpr multiplyHigh(const HostExpr &a, const HostExpr &b,
                             unsigned width, bool isUnsigned) {
  auto shift = [](const HostExpr &x, int64_t bits) {
    return HostExpr::binary(HostOp::ShrU, x, bits);
  };
  if (width < 64)
    return shift(a * b, width);
  HostExpr a0 = a.zeroExtend(32), a1 = shift(a, 32);
  HostExpr b0 = b.zeroExtend(32), b1 = shift(b, 32);
  HostExpr first = a1 * b0 + shift(a0 * b0, 32);
  HostExpr second = a0 * b1 + first.zeroExtend(32);
  HostExpr high = a1 * b1 + shift(first, 32) + shift(second, 32);
  return isUnsigned ? high : high - shift(a, 63) * b - shift(b, 63) * a;
}

/// One of the two results of an extended sum or product.
static HostExpr translateExtended(OpResult result, const HostExpr &a,
                                  const HostExpr &b) {
  Operation *op = result.getOwner();
  unsigned width = getWidth(op->getOperand(0));
  bool isFirst = result.getResultNumber() == 0;
  if (isa<arith::AddUIExtendedOp>(op))
    return isFirst
               ? a + b
               : HostExpr::binary(HostOp::LtU, (a + b).signExtend(width), a);
  return isFirst ? a * b
                 : multiplyHigh(a, b, width, isa<arith::MulUIExtendedOp>(op));
}

std::optional<HostExpr>
HostExprBuilder::translateExtent(tile::ExtentOp extent) {
  Value view = extent.getView();
  unsigned axis = extent.getAxis();
  if (auto param = dyn_cast<BlockArgument>(view))
    return HostExpr::extent(param.getArgNumber(), axis);
  if (auto made = view.getDefiningOp<tile::MakeViewOp>())
    return build(made.getExtents()[axis]);
  return HostExpr(extent.getView().getType().getShape()[axis]);
}

std::optional<HostExpr> HostExprBuilder::translate(Value value) {
  if (!value.getType().isIntOrIndex())
    return std::nullopt;
  if (auto param = dyn_cast<BlockArgument>(value)) {
    if (!isa<tile::KernelOp>(param.getOwner()->getParentOp()))
      return std::nullopt;
    return HostExpr::scalar(param.getArgNumber());
  }
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    return HostExpr(constant.getSExtValue());
  Operation *op = value.getDefiningOp();
  if (auto extent = dyn_cast<tile::ExtentOp>(op))
    return translateExtent(extent);

  // Unsigned comparisons, minima and maxima order sign-extended values rightly.
  bool isUnsigned =
      isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::ShRUIOp,
          arith::ExtUIOp, arith::IndexCastUIOp, arith::MulUIExtendedOp>(op);
  SmallVector<HostExpr, 3> operands;
  for (Value operand : op->getOperands()) {
    std::optional<HostExpr> expr = build(operand);
    if (!expr)
      return std::nullopt;
    operands.push_back(isUnsigned ? expr->zeroExtend(getWidth(operand))
                                  : *expr);
  }

  if (isa<arith::SelectOp>(op))
    return HostExpr::select(operands[0], operands[1], operands[2]);
  if (isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp,
          arith::MulUIExtendedOp>(op))
    return translateExtended(cast<OpResult>(value), operands[0], operands[1])
        .signExtend(getWidth(value));
  if (isa<tile::AssumeOp, arith::BitcastOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::TruncIOp, arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return operands[0].signExtend(getWidth(value));
  if (std::optional<HostOp> binary = getBinaryOp(op))
    return HostExpr::binary(*binary, operands[0], operands[1])
        .signExtend(getWidth(value));
  return std::nullopt;
}

std::optional<HostExpr> HostExprBuilder::build(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == tile::maxLaunchDepth)
    return std::nullopt;
  ++depth;
  std::optional<HostExpr> expr = translate(value);
  --depth;
  known[value] = expr;
  return expr;
}

FailureOr<std::vector<HostExpr>>
HostExprBuilder::buildGrid(tile::KernelOp kernel) {
  std::vector<HostExpr> sizes;
  tile::GridOp grid = kernel.getGrid();
  if (!grid)
    return sizes;
  for (Value size : grid.getSizes()) {
    std::optional<HostExpr> expr = build(size);
    if (!expr)
      return emitError(size.getLoc())
             << "a launch cannot compute this grid size; it must follow from "
                "the arguments by at most "
             << tile::maxLaunchDepth << " integer operations in a row";
    sizes.push_back(*expr);
  }
  return sizes;
}
