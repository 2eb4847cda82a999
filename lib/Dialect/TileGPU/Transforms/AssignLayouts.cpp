//===- AssignLayouts.cpp - Layouts, and moves between them ----------------===//

#include "LayoutSolver.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Layout/Exchange.h"
#include "tile/Layout/Shuffle.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::RegisterLayout;

/// Gives each use of a tile that is computed from nothing a copy of its own.
static void repeatGenerators(RoleOp role) {
  SmallVector<Operation *> generators;
  role.walk([&](Operation *op) {
    if (isa<tile::SplatOp, tile::IotaOp, arith::ConstantOp>(op) &&
        getTileType(op->getResult(0).getType()))
      generators.push_back(op);
  });
  for (Operation *generator : generators) {
    for (OpOperand &use : llvm::make_early_inc_range(generator->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*generator)->getResult(0));
    generator->erase();
  }
}

/// If n is a multiple of d, then i < n has one answer for each run of d
/// indices. Clearing their low bits shows LLVM that, so a vector needs one
/// comparison.
static void coarsenMask(arith::CmpIOp compare,
                        const tile::FactAnalysis &facts) {
  using enum arith::CmpIPredicate;
  auto limit = compare.getRhs().getDefiningOp<tile::SplatOp>();
  Value index = compare.getLhs();
  SmallVector<Value, 2> terms = {index};
  if (auto sum = index.getDefiningOp<arith::AddIOp>())
    terms = {sum.getLhs(), sum.getRhs()};
  if (!limit ||
      !llvm::is_contained({slt, ult, sge, uge}, compare.getPredicate()) ||
      llvm::none_of(
          terms, [](Value term) { return term.getDefiningOp<tile::IotaOp>(); }))
    return;
  int64_t run =
      std::min(facts.getDivisor(limit.getValue()), target::maxAccessBytes);
  if (run == 1 || limit.getValue().getType().isInteger(1))
    return;
  ImplicitLocOpBuilder builder(compare.getLoc(), compare);
  Value mask = arith::ConstantOp::create(
      builder, builder.getIntegerAttr(limit.getValue().getType(), -run));
  compare.getLhsMutable().set(arith::AndIOp::create(
      builder, index, tile::SplatOp::create(builder, index.getType(), mask)));
}

static void setLayout(Value tile, const RegisterLayout &layout) {
  RankedTensorType type = withLayout(getTileType(tile.getType()), layout);
  tile.setType(isa<PendingType>(tile.getType()) ? Type(PendingType::get(type))
                                                : type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

//===----------------------------------------------------------------------===//
// Moving data between threads
//===----------------------------------------------------------------------===//

static Value allocate(ImplicitLocOpBuilder &builder, RankedTensorType tile,
                      const layout::SharedLayout &layout) {
  return AllocOp::create(
      builder, BufferType::get(tile.getShape(), tile.getElementType(), layout),
      "exchange");
}

static Value allocateRowMajor(ImplicitLocOpBuilder &builder,
                              RankedTensorType tile) {
  return allocate(builder, tile,
                  layout::SharedLayout::rowMajor(tile.getShape()));
}

/// `tile` in `layout`, by way of shared memory.
static Value exchange(ImplicitLocOpBuilder &builder, Value tile,
                      const RegisterLayout &layout) {
  RankedTensorType type = withLayout(tile.getType(), layout);
  Value scratch = allocate(builder, type,
                           layout::chooseExchangeLayout(
                               type.getShape(), *getLayout(tile.getType()),
                               layout, getStorageBits(type.getElementType())));
  WriteOp::create(builder, tile, scratch, ValueRange());
  return ReadOp::create(builder, type, scratch, ValueRange());
}

static Value convert(ImplicitLocOpBuilder &builder, Value tile,
                     const RegisterLayout &layout) {
  const RegisterLayout &present = *getLayout(tile.getType());
  if (present == layout)
    return tile;
  RankedTensorType type = withLayout(tile.getType(), layout);
  if (present.hasSameThreads(layout))
    return RenameOp::create(builder, type, tile);
  if (layout::Shuffle::find(present, layout, type.getRank()))
    return ShuffleOp::create(builder, type, tile);
  return exchange(builder, tile, layout);
}

/// Makes the tile that `use` reads arrive in `layout`.
static void convertOperand(OpOperand &use, const RegisterLayout &layout) {
  ImplicitLocOpBuilder builder(use.getOwner()->getLoc(), use.getOwner());
  use.set(convert(builder, use.get(), layout));
}

/// Gives `result` the `layout`, and its users the one they had, through `move`.
static void convertResult(Value result, const RegisterLayout &layout,
                          decltype(convert) move = convert) {
  const RegisterLayout &wanted = *getLayout(result.getType());
  SmallVector<OpOperand *> uses =
      llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  setLayout(result, layout);
  if (uses.empty())
    return;
  ImplicitLocOpBuilder builder(result.getLoc(), result.getContext());
  builder.setInsertionPointAfterValue(result);
  Value moved = move(builder, result, wanted);
  for (OpOperand *use : uses)
    use->set(moved);
}

static void replaceByRead(Operation *op, Value buffer,
                          ValueRange offsets = {}) {
  OpBuilder builder(op);
  op->replaceAllUsesWith(ReadOp::create(
      builder, op->getLoc(), op->getResult(0).getType(), buffer, offsets));
  op->erase();
}

//===----------------------------------------------------------------------===//
// Making each operation agree with its layouts
//===----------------------------------------------------------------------===//

namespace {
class Reconciler {
public:
  Reconciler(RoleOp role, const tile::FactAnalysis &facts)
      : numWarps(role.getWarps()),
        hasProducts(containsOp<MmaOp, AccumulatorOp>(role)), facts(facts) {}

  void reconcile(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<tile::TransposeOp, tile::BroadcastOp, tile::ReshapeOp,
              tile::SliceOp, tile::PackOp, tile::UnpackOp>(
            [&](auto) { reconcileShapeOp(op); })
        .Case<AccumulatorOp, TmemLoadOp, CompactOp>(
            [&](auto) { applyFixedLayout(op); })
        .Case([](ClusterSumOp sum) {
          ImplicitLocOpBuilder builder(sum.getLoc(), sum);
          if (!sum.getScratch())
            sum.getScratchMutable().assign(
                AllocOp::create(builder, sum.getScratchType(), "partial"));
        })
        .Case<tile::ReduceOp, tile::ScanOp>(
            [](auto fold) { makeCombine(fold); })
        .Case<tile::AtomicRmwOp, tile::AtomicCasOp>([](auto atomic) {
          // Only the first replica acts, and then tells the others.
          const RegisterLayout &layout = *getLayout(atomic.getType());
          if (layout.hasReplicas())
            convertResult(atomic, layout, exchange);
        })
        .Case<tile::InsertOp, tile::ConcatOp, tile::ItemOp, tile::LoadOp,
              tile::StoreOp, MmaOp, ShareOp>([&](auto typed) { visit(typed); });
  }

private:
  void reconcileShapeOp(Operation *op);
  void applyFixedLayout(Operation *op) const;
  template <typename OpType>
  static void makeCombine(OpType op);
  static void visit(tile::InsertOp op);
  static void visit(tile::ConcatOp op);
  static void visit(MmaOp op);
  static void visit(ShareOp op);
  void visit(tile::ItemOp op) const;
  void visit(tile::LoadOp op) const;
  void visit(tile::StoreOp op) const;
  /// The layout in which to move `access`, given the one that its tile has.
  /// Sets the vector width of `op` to suit.
  RegisterLayout planAccess(Operation *op, const tile::Access &access,
                            Type tile) const;

  int64_t numWarps;
  bool hasProducts;
  const tile::FactAnalysis &facts;
  /// Row-major copies of tiles, made where the tiles are.
  DenseMap<Value, Value> copies;
};
} // namespace

void Reconciler::reconcileShapeOp(Operation *op) {
  Value source = op->getOperand(0);
  Value result = op->getResult(0);
  if (auto layout = inferSourceLayout(op, *getLayout(result.getType())))
    return convertOperand(op->getOpOperand(0), *layout);
  if (auto layout = inferResultLayout(op, *getLayout(source.getType())))
    return convertResult(result, *layout);

  if (std::optional<Regrouping> groups = Regrouping::of(op)) {
    convertResult(result, RegisterLayout::coalesced(
                              getTileType(result.getType()).getShape(),
                              groups->axis, groups->result, numWarps));
    return reconcileShapeOp(op);
  }

  // One copy serves all slices, and all trips of the loops that take them.
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  RankedTensorType type = getTileType(source.getType());
  auto slice = dyn_cast<tile::SliceOp>(op);
  Value scratch = slice ? copies.lookup(source) : Value();
  if (!scratch) {
    OpBuilder::InsertionGuard guard(builder);
    if (slice)
      builder.setInsertionPointAfterValue(source);
    scratch = allocateRowMajor(builder, type);
    WriteOp::create(builder, source, scratch, ValueRange());
  }
  if (!slice)
    return replaceByRead(op, scratch);
  copies[source] = scratch;
  replaceByRead(op, scratch,
                tile::clampOffsets(builder, builder.getLoc(),
                                   slice.getOffsets(), slice.getType(), type));
}

void Reconciler::applyFixedLayout(Operation *op) const {
  std::optional<RegisterLayout> layout = getFixedLayout(op, numWarps);
  if (!layout)
    return;
  if (auto compact = dyn_cast<CompactOp>(op))
    convertOperand(compact.getSourceMutable(), *layout);
  convertResult(op->getResult(0), *layout);
}

template <typename OpType>
void Reconciler::makeCombine(OpType op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto scan = dyn_cast<tile::ScanOp>(op.getOperation());
  auto combine = CombineOp::create(builder, op.getResultTypes(), op.getInputs(),
                                   Value(), op.getAxis(), op.getIdentities(),
                                   scan != nullptr, scan && scan.getReverse());
  combine.getCombiner().takeBody(op.getCombiner());
  Operation *yield = combine.getCombiner().front().getTerminator();
  builder.setInsertionPoint(yield);
  YieldOp::create(builder, yield->getOperands());
  yield->erase();

  builder.setInsertionPoint(combine);
  if (int64_t bytes = combine.getScratchBytes())
    combine.getScratchMutable().assign(AllocOp::create(
        builder,
        BufferType::get(bytes, builder.getI8Type(),
                        layout::SharedLayout::rowMajor(layout::Coord{bytes})),
        "totals"));
  std::optional<RegisterLayout> reduced =
      inferResultLayout(op, *getLayout(op.getInputs()[0].getType()));
  op->replaceAllUsesWith(combine);
  op.erase();
  if (reduced)
    for (Value result : combine.getResults())
      convertResult(result, *reduced);
}

void Reconciler::visit(tile::InsertOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value scratch = allocateRowMajor(builder, op.getType());
  WriteOp::create(builder, op.getDest(), scratch, ValueRange());
  WriteOp::create(builder, op.getValue(), scratch,
                  tile::clampOffsets(builder, builder.getLoc(), op.getOffsets(),
                                     op.getValue().getType(), op.getType()));
  replaceByRead(op, scratch);
}

void Reconciler::visit(tile::ConcatOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value scratch = allocateRowMajor(builder, op.getType());
  SmallVector<Value> offsets(op.getType().getRank(),
                             arith::ConstantIndexOp::create(builder, 0));
  int64_t start = 0;
  for (Value input : op.getInputs()) {
    offsets[op.getAxis()] = arith::ConstantIndexOp::create(builder, start);
    WriteOp::create(builder, input, scratch, offsets);
    start += getTileType(input.getType()).getDimSize(op.getAxis());
  }
  replaceByRead(op, scratch);
}

void Reconciler::visit(MmaOp op) {
  target::MmaTiling tiling = op.getTiling();
  if (getTileType(op.getLhs().getType()))
    convertOperand(op.getLhsMutable(), tiling.getLhsLayout());
  if (getTileType(op.getRhs().getType()))
    convertOperand(op.getRhsMutable(), tiling.getRhsLayout());
  // Products by different instructions may add to one accumulator.
  if (isa<TensorType>(op.getType()) && !op.usesTensorMemory()) {
    convertOperand(op.getAccMutable(), tiling.getAccumulatorLayout());
    convertResult(op, tiling.getAccumulatorLayout());
  }
}

void Reconciler::visit(ShareOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value scratch = AllocOp::create(builder, op.getType(), "operand");
  writePadded(builder, op.getValue(), scratch);
  op.replaceAllUsesWith(scratch);
  op.erase();
}

void Reconciler::visit(tile::ItemOp op) const {
  convertOperand(op.getSourceMutable(),
                 RegisterLayout::coalesced({}, 0, 1, numWarps));
}

/// The adjacent elements along `axis` that one instruction of a warp moves.
static int64_t getSegment(const RegisterLayout &layout, int axis,
                          int64_t width) {
  int64_t segment = std::gcd(width, layout.getRegisterRun(axis));
  for (const layout::Digit &digit : layout.getLanes())
    if (digit.axis == axis && digit.step == segment)
      segment *= digit.extent;
  return segment;
}

RegisterLayout Reconciler::planAccess(Operation *op, const tile::Access &access,
                                      Type tile) const {
  RegisterLayout layout = *getLayout(tile);
  std::optional<int> axis = access.getContiguousAxis();
  if (!axis || op->hasAttr(vectorAttrName))
    return layout;
  // A trip through shared memory costs less than moving parts of sectors,
  // unless a product needs that memory for its stages.
  int64_t width = facts.getVectorWidth(access, target::maxAccessBytes);
  auto fillsSectors = [&](const RegisterLayout &candidate) {
    return std::min(getSegment(candidate, *axis, width), access.shape[*axis]) *
               access.getElementBytes() >=
           target::sectorBytes;
  };
  RegisterLayout coalesced = getCoalescedLayout(access, numWarps, facts);
  if (!hasProducts && !layout.hasReplicas() && !fillsSectors(layout) &&
      fillsSectors(coalesced))
    layout = coalesced;
  op->setAttr(vectorAttrName, Builder(op).getI64IntegerAttr(std::gcd(
                                  width, layout.getRegisterRun(*axis))));
  return layout;
}

void Reconciler::visit(tile::LoadOp op) const {
  convertResult(op, planAccess(op, tile::Access(op), op.getType()));
}

void Reconciler::visit(tile::StoreOp op) const {
  convertOperand(op.getValueMutable(),
                 planAccess(op, tile::Access(op), op.getValue().getType()));
}

namespace {
struct AssignLayoutsPass
    : tile_gpu::impl::AssignLayoutsPassBase<AssignLayoutsPass> {
  void runOnOperation() override {
    tile::FactAnalysis facts(getOperation());
    for (RoleOp role : getOperation().getOps<RoleOp>()) {
      role.walk([&](arith::CmpIOp compare) { coarsenMask(compare, facts); });
      repeatGenerators(role);
      LayoutSolver solver(role, facts);
      for (Value tile : solver.getTiles())
        setLayout(tile, solver.get(tile));
      Reconciler reconciler(role, facts);
      role.walk([&](Operation *op) { reconciler.reconcile(op); });
    }
  }
};
} // namespace
