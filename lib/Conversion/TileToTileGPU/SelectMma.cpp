//===- SelectMma.cpp - An instruction for each product --------------------===//

#include "Operand.h"
#include "PairBlocks.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include <cmath>

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SELECTMMAPASS
#include "tile/Conversion/TileToTileGPU/TileToTileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// Rewrites one product as a `tile_gpu.mma`.
class Selector {
public:
  Selector(const Product &product, const Schedule &schedule)
      : product(product), plan(product.plan(schedule)),
        atom(*product.route.atom), isSwapped(product.isSwapped()),
        scalesAfterwards(product.usesTensorMemory() &&
                         product.route.sumDepth != 0),
        builder(product.op->getLoc(), product.op) {}

  void run();

private:
  /// An operand as the instruction takes it.
  struct Input {
    Value value, scales;
    bool isTransposed = false;
    /// Set if the value's bytes hold packed elements.
    TypeAttr packedType;
  };

  Input prepare(bool isLhs);
  Value convert(bool side);
  Value widen(Value tile, Type element);
  Value repeatScales(Value scales, int kAxis, RankedTensorType type);
  Value pack(Value tile, bool isLhs);
  Value addScaled(Value partial, Value sum);
  Value share(Value tile, bool isLhs, bool isExpanded, Input &input) const;
  Value transposeIf(bool condition, Value tile);
  Value stackParts(Value lhs);
  Value carryParts();

  const Product &product;
  Product::Plan plan;
  const target::MmaAtom &atom;
  bool isSwapped;
  bool scalesAfterwards;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Selector::transposeIf(bool condition, Value tile) {
  if (!condition || !tile)
    return tile;
  RankedTensorType type = getTileType(tile.getType());
  return tile::TransposeOp::create(
      builder, type.clone({type.getDimSize(1), type.getDimSize(0)}), tile,
      ArrayRef<int64_t>{1, 0});
}

Value Selector::widen(Value tile, Type element) {
  RankedTensorType type = getTileType(tile.getType()).clone(element);
  if (type == tile.getType())
    return tile;
  if (element.isInteger())
    return arith::ExtSIOp::create(builder, type, tile);
  return arith::ExtFOp::create(builder, type, tile);
}

/// Gives each element of an operand of `type` its block's scale.
Value Selector::repeatScales(Value scales, int kAxis, RankedTensorType type) {
  SmallVector<int64_t> shape(getTileType(scales.getType()).getShape());
  shape.insert(shape.begin() + kAxis + 1, 1);
  scales = tile::ReshapeOp::create(builder, type.clone(shape), scales);
  shape[kAxis + 1] = type.getDimSize(kAxis) / shape[kAxis];
  scales = tile::BroadcastOp::create(builder, type.clone(shape), scales);
  return tile::ReshapeOp::create(builder, type, scales);
}

/// Cuts the instruction's left operand along K, and stacks the parts along M.
Value Selector::stackParts(Value lhs) {
  int64_t parts = plan.tiling.parts;
  if (parts == 1)
    return lhs;
  RankedTensorType type = getTileType(lhs.getType());
  int64_t rows = type.getDimSize(0), depth = type.getDimSize(1) / parts;
  lhs = tile::ReshapeOp::create(builder, type.clone({rows, parts, depth}), lhs);
  lhs = tile::TransposeOp::create(builder, type.clone({parts, rows, depth}),
                                  lhs, ArrayRef<int64_t>{1, 0, 2});
  return tile::ReshapeOp::create(builder, type.clone({parts * rows, depth}),
                                 lhs);
}

/// Makes the product's loop carry a stack of sums, one for each part of K, and
/// adds them up after it. Returns the stack within the loop.
Value Selector::carryParts() {
  OpBuilder::InsertionGuard guard(builder);
  auto loop = cast<scf::ForOp>(product.op->getParentOp());
  auto carried = cast<BlockArgument>(product.getAcc());
  OpOperand *init = loop.getTiedLoopInit(carried);
  Value first = init->get(), last = loop.getTiedLoopResult(carried);
  RankedTensorType type = product.getType();
  int64_t parts = plan.tiling.parts;
  int64_t rows = type.getDimSize(isSwapped ? 1 : 0);
  int64_t columns = type.getDimSize(isSwapped ? 0 : 1);
  RankedTensorType stack = type.clone({parts * rows, columns});
  // Only this zero leaves every sum as it is.
  FloatAttr zero = builder.getF32FloatAttr(-0.0F);

  builder.setInsertionPoint(loop);
  init->set(arith::ConstantOp::create(
      builder, DenseElementsAttr::get(stack, zero.getValue())));
  carried.setType(stack);
  last.setType(stack);

  builder.setInsertionPointAfter(loop);
  auto apart = tile::ReshapeOp::create(
      builder, type.clone({parts, rows, columns}), last);
  // In this layout a thread has all parts of a few sums, where the warps that
  // made them would each add up all of them.
  layout::Coord shape = {parts, type.getDimSize(0), type.getDimSize(1)};
  Value gathered = tile::TransposeOp::create(
      builder,
      withLayout(type.clone(shape),
                 layout::RegisterLayout::coalesced(shape, 2, 2,
                                                   plan.tiling.getNumWarps())),
      apart, ArrayRef<int64_t>{0, isSwapped ? 2 : 1, isSwapped ? 1 : 2});
  auto total = tile::ReduceOp::create(builder, TypeRange(type), gathered, 0,
                                      builder.getArrayAttr(zero));
  Value sum = arith::AddFOp::create(builder, first, total.getResult(0));
  last.replaceAllUsesExcept(sum, apart);

  Block *combiner = builder.createBlock(&total.getCombiner(), {},
                                        {zero.getType(), zero.getType()},
                                        {builder.getLoc(), builder.getLoc()});
  tile::YieldOp::create(builder,
                        arith::AddFOp::create(builder, combiner->getArgument(0),
                                              combiner->getArgument(1))
                            .getResult());
  return carried;
}

/// The product's own operand on `side`, in the format of its route.
Value Selector::convert(bool side) {
  const target::OperandFormat &format =
      side ? product.route.lhs : product.route.rhs;
  Type wanted = parseType(format.type, builder.getContext());
  Value tile = product.getOperand(side);
  Value scales = product.getScales(side);
  if (!scales || format.isScaled())
    return widen(tile, wanted);

  // Multiplying in the wanted type rounds once too, if that holds the scales.
  Type scale = getElementTypeOrSelf(scales);
  bool holdsScales =
      isa<Float8E4M3FNType>(scale) || (wanted.isBF16() && !scale.isF32());
  Type element = holdsScales ? wanted : builder.getF32Type();
  tile = widen(tile, element);
  // No sum depends on the sign of a weight that is zero.
  if (auto widened = tile.getDefiningOp<arith::ExtFOp>())
    widened.setFastmath(arith::FastMathFlags::nsz);
  RankedTensorType type = getTileType(tile.getType());
  tile = arith::MulFOp::create(
      builder, tile, repeatScales(widen(scales, element), side ? 1 : 0, type));
  if (holdsScales)
    return tile;
  return arith::TruncFOp::create(builder, type.clone(wanted), tile);
}

/// Adds the one `partial` sum that tensor memory made, times its scales.
Value Selector::addScaled(Value partial, Value sum) {
  auto getScales = [&](bool side) -> Value {
    bool remain = (side ? product.route.lhs : product.route.rhs).isScaled();
    return remain ? widen(product.getScales(side), builder.getF32Type())
                  : Value();
  };
  auto stretch = [&](Value scales) -> Value {
    return tile::BroadcastOp::create(builder, sum.getType(), scales);
  };
  Value rows = getScales(true);
  Value columns = getScales(false);
  if (!rows || !columns)
    return math::FmaOp::create(builder, partial, stretch(rows ? rows : columns),
                               sum);

  auto power = [&](int exponent) -> Value {
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(getTileType(rows.getType()),
                                        std::ldexp(1.0F, exponent)));
  };
  Value size = math::AbsFOp::create(builder, rows);
  Value deferred = power(0);
  Value factor = rows;
  for (int sign : {1, -1}) {
    Value isExtreme = arith::CmpFOp::create(
        builder,
        sign > 0 ? arith::CmpFPredicate::OGT : arith::CmpFPredicate::OLT, size,
        power(sign * target::moderateScale));
    deferred = arith::SelectOp::create(
        builder, isExtreme, power(sign * target::deferredScale), deferred);
    factor = arith::SelectOp::create(
        builder, isExtreme,
        arith::MulFOp::create(builder, rows,
                              power(-sign * target::deferredScale)),
        factor);
  }
  for (Value scales : {factor, columns})
    partial = arith::MulFOp::create(builder, partial, stretch(scales));
  return math::FmaOp::create(builder, partial, stretch(deferred), sum);
}

/// The bytes in which the instruction takes `tile`.
Value Selector::pack(Value tile, bool isLhs) {
  Operand operand(tile, isLhs);
  SmallVector<int64_t, 2> shape(operand.getType().getShape());
  Value bytes;
  if (atom.takesPairs()) {
    shape[operand.kAxis] /= 2;
    bytes = operand.getPairs();
  }
  auto type = RankedTensorType::get(shape, builder.getI8Type());
  if (!atom.takesPairs())
    bytes = CompactOp::create(builder, type, operand.source, operand.kAxis);
  else if (!bytes)
    bytes = tile::PackOp::create(builder, type, operand.source, operand.kAxis);
  return transposeIf(operand.isTransposed, bytes);
}

Value Selector::share(Value tile, bool isLhs, bool isExpanded,
                      Input &input) const {
  Operand operand(tile, isLhs);
  bool needsKMajor =
      isExpanded ||
      (atom.usesDescriptors() && !target::MatrixDescriptor::canTranspose(atom));
  layout::SharedLayout layout = plan.tiling.getSharedLayout(
      isLhs, operand.kAxis,
      needsKMajor ? operand.kAxis : operand.getContiguousAxis().value_or(1),
      atom.operandBits);
  input.isTransposed = operand.isTransposed;
  for (Operation *user : operand.source.getUsers())
    if (auto existing = dyn_cast<ShareOp>(user);
        existing && existing.getType().getLayout() == layout)
      return existing;
  return operand.share(layout);
}

/// Moves what only rearranges `value` down to its user. The loads of a product
/// then stand side by side, and can travel in one slot.
static void sinkRearrangements(Value value) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  if (!isa_and_present<tile::UnpackOp, tile::TransposeOp, tile::ReshapeOp,
                       arith::BitcastOp>(op) ||
      !op->hasOneUse() || op->user_begin()->getBlock() != op->getBlock())
    return;
  op->moveBefore(*op->user_begin());
  sinkRearrangements(op->getOperand(0));
}

Selector::Input Selector::prepare(bool isLhs) {
  bool side = isLhs != isSwapped;
  Value tile = product.getOperand(side);
  Value scales = product.getScales(side);
  // An operand is converted outside the loops that do not change it.
  Operation *position = product.op;
  while (auto loop = dyn_cast<scf::ForOp>(position->getParentOp())) {
    if (!loop.isDefinedOutsideOfLoop(tile) ||
        (scales && !loop.isDefinedOutsideOfLoop(scales)))
      break;
    position = loop;
  }
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(position);

  Input input;
  bool isExpanded = product.isExpanded(side);
  if ((side ? product.route.lhs : product.route.rhs).isScaled() &&
      !scalesAfterwards)
    input.scales = transposeIf(isSwapped, scales);
  tile = transposeIf(isSwapped, convert(side));
  if (isLhs)
    tile = stackParts(tile);
  Type element = getElementTypeOrSelf(tile);
  if (atom.takesPairs() ||
      (product.usesTensorMemory() && tile::isSubByte(element))) {
    input.packedType = TypeAttr::get(element);
    tile = pack(tile, isLhs);
  }
  if (isLhs ? plan.isLhsInRegisters : plan.isRhsInRegisters) {
    input.value = tile;
    return input;
  }
  if (product.isConverted(side) && !product.usesTensorMemory())
    emitRemark(builder.getLoc())
        << "the " << (side ? "left" : "right")
        << " operand is expanded into shared memory, because the instruction "
           "or "
           "the tile's size keeps it out of the registers";
  input.value = share(tile, isLhs, isExpanded, input);
  eraseUnusedOperand(tile);
  return input;
}

void Selector::run() {
  if (product.route.isEmulated)
    emitRemark(builder.getLoc())
        << "this product is emulated "
        << product.route.describeEmulation(product.request) << ", because "
        << StringRef(getTarget(product.op).name) << " has no instruction for "
        << product.request.lhs.describe() << " x "
        << product.request.rhs.describe();
  if (!product.lostTensorMemory.empty())
    emitRemark(builder.getLoc(), "tensor memory is not used, because ")
        << product.lostTensorMemory;
  for (bool side : {true, false}) {
    if (tile::isNarrow(getElementTypeOrSelf(product.getOperand(side)))) {
      sinkRearrangements(product.getOperand(side));
      sinkRearrangements(product.getScales(side));
    }
  }
  if (isPaired(product.op)) {
    halveOperand(product.getOperand(false), 1);
    plan.tiling.n /= 2;
  }
  Input lhs = prepare(true);
  Input rhs = prepare(false);

  bool hasParts = plan.tiling.parts > 1;
  Value sum = hasParts ? carryParts()
                       : widen(product.getAcc(),
                               parseType(atom.accType, builder.getContext()));
  Value initial = scalesAfterwards
                      ? arith::ConstantOp::create(
                            builder, builder.getZeroAttr(sum.getType()))
                      : transposeIf(isSwapped && !hasParts, sum);
  auto mma = MmaOp::create(builder, lhs.value, rhs.value, initial, plan.tiling);
  mma.setTransposeLhs(lhs.isTransposed);
  mma.setTransposeRhs(rhs.isTransposed);
  mma.setLhsTypeAttr(lhs.packedType);
  mma.setRhsTypeAttr(rhs.packedType);
  mma.setPaired(isPaired(mma));
  if (lhs.scales)
    mma.getLhsScaleMutable().assign(lhs.scales);
  if (rhs.scales)
    mma.getRhsScaleMutable().assign(rhs.scales);
  if (product.route.sumDepth != 0 && !scalesAfterwards)
    mma.setSumDepth(product.route.sumDepth);

  sum = scalesAfterwards ? addScaled(mma, sum)
                         : transposeIf(isSwapped && !hasParts, mma);
  if (getElementTypeOrSelf(sum) != product.getType().getElementType())
    sum = arith::TruncFOp::create(builder, product.getType(), sum);
  product.op->getResult(0).replaceAllUsesWith(sum);
  // One operand may be a transpose of another, so they go one at a time.
  for (OpOperand &operand : product.op->getOpOperands()) {
    Value value = operand.get();
    operand.drop();
    eraseUnusedOperand(value);
  }
  product.op->erase();
}

namespace {
struct SelectMmaPass : tile_gpu::impl::SelectMmaPassBase<SelectMmaPass> {
  using Base::Base;

  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(setTarget(kernel, target)))
      return signalPassFailure();
    if (hasRoles(kernel))
      return;
    if (!kernel.getConstants().empty() && failed(tile::specialize(kernel, {})))
      return signalPassFailure();
    if (failed(tile::unpackViews(kernel)) || failed(planSchedule(kernel)))
      return signalPassFailure();
    FailureOr<std::vector<Product>> products = Product::findAll(kernel);
    if (failed(products))
      return signalPassFailure();
    for (const Product &product : *products)
      Selector(product, Schedule::of(kernel)).run();
  }
};
} // namespace
