//===- TileGPUOps.cpp - Checks that each operation makes alone ------------===//
//
// What takes a view of the whole kernel is left to --tile-verify-schedule.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Layout/Shuffle.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Roles and channels
//===----------------------------------------------------------------------===//

int64_t RoleOp::getFirstWarp() {
  int64_t first = 0;
  for (RoleOp role : (*this)->getBlock()->getOps<RoleOp>()) {
    if (role == *this)
      break;
    first += role.getAllWarps();
  }
  return first;
}

LogicalResult RoleOp::verify() {
  Operation *next = (*this)->getNextNode();
  if (next && !isa<RoleOp>(next))
    return emitOpError("may only be followed by other roles");
  if (isa_and_present<RoleOp>((*this)->getPrevNode()))
    return success();

  // Tiles and memory accesses need to know which warps they belong to.
  auto isShared = [](Operation &op) {
    return isa<tile::GridOp, tile::MakeViewOp, tile::IntToPtrOp,
               tile::WorkspaceOp, AllocOp, ChannelOp, TmemAllocOp,
               TmemReserveOp>(op) ||
           (isMemoryEffectFree(&op) && op.getNumRegions() == 0 &&
            llvm::all_of(op.getResultTypes(), tile::isScalarType));
  };
  for (Operation *op = (*this)->getPrevNode(); op; op = op->getPrevNode())
    if (!isShared(*op) || isa<tile::BlockIdOp, ClusterRankOp>(op))
      return op->emitOpError(
          "must be inside a role; only scalars, the grid, views, "
          "buffers and channels may come before the roles");
  return success();
}

/// Roles written by hand have not been through the checks of the tile language.
LogicalResult RoleOp::verifyRegions() {
  if (!getKernel(*this).getConstants().empty())
    return emitOpError("cannot be in a kernel that has named constants");
  int64_t limit = maxElementsPerThread * layout::lanesPerWarp * getWarps();
  WalkResult result = getBody()->walk([&](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes()) {
      RankedTensorType tile = getTileType(type);
      if (!tile)
        continue;
      if (!tile.hasStaticShape() || !tile::isTileType(tile) ||
          !tile::isScalarType(tile.getElementType()))
        return op->emitOpError("gives ") << tile << ", which is not a tile";
      uint64_t elements = 1;
      for (int64_t extent : tile.getShape())
        elements = llvm::SaturatingMultiply<uint64_t>(elements, extent);
      if (std::cmp_greater(elements, limit))
        return op->emitOpError("gives ")
               << tile << ", but " << getWarps() << " warps can hold at most "
               << limit << " elements";
    }
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant &&
        !isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue()))
      return op->emitOpError("must have one value in all elements");
    return success();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyBaton(Operation *op, TypedValue<BufferType> baton) {
  auto role = op->getParentOfType<RoleOp>();
  auto alloc = baton.getDefiningOp<AllocOp>();
  if (!role || role.getTeams() != 2 || !alloc || alloc.isScratch())
    return op->emitOpError(
        "needs a role of two teams, and a buffer allocated before the roles");
  int64_t needed = 2 * target::barrierBytes *
                   (1 + llvm::range_size(getKernel(op).getOps<ChannelOp>()));
  if (baton.getType().getSizeInBytes() < needed)
    return op->emitOpError("needs a baton of ") << needed << " bytes";
  return success();
}

LogicalResult TakeOverOp::verify() { return verifyBaton(*this, getBaton()); }

LogicalResult HandOverOp::verify() { return verifyBaton(*this, getBaton()); }

BufferType ClusterSumOp::getScratchType() {
  const layout::RegisterLayout &layout = *getLayout(getType());
  // Each thread moves four words at a time.
  layout::Coord shape = {llvm::divideCeilSigned(layout.getNumRegisters(), 4) *
                         4 * layout.getNumWarps() * layout::lanesPerWarp};
  return BufferType::get(shape, getType().getElementType(),
                         layout::SharedLayout::rowMajor(shape));
}

LogicalResult ClusterSumOp::verify() {
  Type element = getType().getElementType();
  if (!element.isF32() && !element.isInteger(32))
    return emitOpError("needs a tile of f32 or i32");
  if (!getLayout(getType()))
    return success();
  auto alloc = getScratch() ? getScratch().getDefiningOp<AllocOp>() : nullptr;
  if (!alloc || alloc.getType() != getScratchType())
    return emitOpError("has a layout, so it needs scratch of ")
           << getScratchType();
  return success();
}

LogicalResult ChannelOp::verify() {
  if (!isa<tile::KernelOp>((*this)->getParentOp()))
    return emitOpError("must stand directly in the kernel, before the roles");
  return success();
}

LogicalResult CommitOp::verify() {
  auto acquire = getSlot().getDefiningOp<AcquireOp>();
  if (!acquire || acquire.getChannel() != getChannel() ||
      acquire->getBlock() != (*this)->getBlock())
    return emitOpError("needs a slot acquired from its channel in its block");
  return success();
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

bool AllocOp::isScratch() {
  return !isa<tile::KernelOp>((*this)->getParentOp());
}

template <typename Allocation>
static LogicalResult verifyStage(StageOp op, Allocation ring) {
  ChannelOp channel = getChannelOfSlot(op.getSlot());
  if (!ring || !isa<tile::KernelOp>(ring->getParentOp()) || !channel)
    return op.emitOpError(
        "needs a buffer allocated before the roles, and a slot "
        "from tile_gpu.acquire or tile_gpu.wait");
  if (ring.getStages() != channel.getDepth())
    return op.emitOpError()
           << "indexes buffer '" << ring.getName() << "' of "
           << ring.getStages() << " stages by channel '" << channel.getName()
           << "' of depth " << channel.getDepth();
  return success();
}

LogicalResult StageOp::verify() {
  if (isa<TmemType>(getType()))
    return verifyStage(*this, getRing().getDefiningOp<TmemAllocOp>());
  return verifyStage(*this, getRing().getDefiningOp<AllocOp>());
}

template <typename Left, typename Right>
static LogicalResult verifySameTile(Operation *op, Left left, Right right) {
  if (left.getShape() != right.getShape() ||
      left.getElementType() != right.getElementType())
    return op->emitOpError("cannot change the shape or the element type");
  return success();
}

LogicalResult ShareOp::verify() {
  return verifySameTile(*this, getValue().getType(), getBuffer().getType());
}

static LogicalResult verifyTransfer(Operation *op, RankedTensorType tile,
                                    BufferType buffer, ValueRange offsets) {
  ArrayRef<int64_t> shape = buffer.getShape();
  if (buffer.getLayout() != layout::SharedLayout::rowMajor(shape)) {
    if (!offsets.empty())
      return op->emitOpError("can only take a window of a row-major buffer");
    return verifySameTile(op, tile, buffer);
  }
  bool fits =
      offsets.empty()
          ? tile.getNumElements() == ShapedType::getNumElements(shape)
          : offsets.size() == shape.size() &&
                llvm::equal(tile.getShape(), shape, std::less_equal<>());
  if (!fits || tile.getElementType() != buffer.getElementType())
    return op->emitOpError("cannot change the shape or the element type");
  return success();
}

LogicalResult ReadOp::verify() {
  return verifyTransfer(*this, getType(), getBuffer().getType(), getOffsets());
}

LogicalResult WriteOp::verify() {
  return verifyTransfer(*this, getValue().getType(), getBuffer().getType(),
                        getOffsets());
}

LogicalResult ClearOp::verify() {
  int64_t size = getBuffer().getType().getSizeInBytes();
  if (size % target::maxAccessBytes != 0)
    return emitOpError() << "needs a multiple of " << target::maxAccessBytes
                         << " bytes, but the buffer has " << size;
  return success();
}

LogicalResult RenameOp::verify() {
  const layout::RegisterLayout *from = getLayout(getSource().getType());
  const layout::RegisterLayout *to = getLayout(getType());
  if (!from || !to || !from->hasSameThreads(*to))
    return emitOpError("needs two layouts with the same lanes and warps");
  return verifySameTile(*this, getSource().getType(), getType());
}

LogicalResult ShuffleOp::verify() {
  if (failed(verifySameTile(*this, getSource().getType(), getType())))
    return failure();
  const layout::RegisterLayout *from = getLayout(getSource().getType());
  const layout::RegisterLayout *to = getLayout(getType());
  if (!from || !to || !layout::Shuffle::find(*from, *to, getType().getRank()))
    return emitOpError("needs two layouts with the same warps, whose lanes "
                       "differ in one step");
  return success();
}

LogicalResult CompactOp::verify() {
  RankedTensorType source = getSource().getType();
  if (!tile::isSubByte(source.getElementType()) ||
      getAxis() >= source.getRank() ||
      getType() != source.clone(IntegerType::get(getContext(), 8)))
    return emitOpError(
        "needs a tile of 4- or 6-bit elements that has the axis, "
        "and gives bytes of the same shape and layout");
  const layout::RegisterLayout *layout = getLayout(source);
  if (layout && layout->getRegisterRun(static_cast<int>(getAxis())) %
                        target::tmem::elementsPerContainer !=
                    0)
    return emitOpError("needs each thread to hold runs of 16 along the axis");
  return success();
}

//===----------------------------------------------------------------------===//
// Tensor memory
//===----------------------------------------------------------------------===//

std::optional<int> TmemCopyOp::getKAxis() {
  BufferType buffer = getBuffer().getType();
  TmemType scales = getScales().getType();
  for (int kAxis : {1, 0})
    if (buffer.getShape().size() == 2 &&
        buffer.getShape()[kAxis] == scales.getWidth() &&
        buffer.getShape()[1 - kAxis] == scales.getRows() &&
        buffer.getLayout() == target::tmem::getScaleLayout(
                                  scales.getRows(), scales.getWidth(), kAxis))
      return kAxis;
  return std::nullopt;
}

LogicalResult TmemCopyOp::verify() {
  TmemType scales = getScales().getType();
  if (!scales.holdsScales() || !getKAxis() ||
      scales.getElementType() != getBuffer().getType().getElementType())
    return emitOpError(
        "needs a buffer of the same scales, in atoms of 128 by 4");
  return success();
}

static LogicalResult verifyTmemRead(Operation *op, TmemType source,
                                    RankedTensorType tile) {
  if (source.holdsScales() ||
      tile.getElementType() != source.getElementType() ||
      tile.getShape() != ArrayRef{source.getRows(), source.getWidth()})
    return op->emitOpError(
        "needs an accumulator of its result's shape and type");
  const layout::RegisterLayout *layout = getLayout(tile);
  if (!layout)
    return success();
  int64_t numWarps = layout->getNumWarps();
  if (numWarps % target::warpsPerWarpgroup != 0)
    return op->emitOpError("needs whole warpgroups, but has ")
           << numWarps << " warps";
  layout::RegisterLayout wanted = target::tmem::getRegisterLayout(
      source.getRows(), source.getWidth(), numWarps);
  if (*layout != wanted)
    return op->emitOpError("needs the layout ")
           << LayoutAttr::get(op->getContext(), wanted);
  return success();
}

LogicalResult AccumulatorOp::verify() {
  return verifyTmemRead(*this, getSource().getType(), getType());
}

LogicalResult TmemLoadOp::verify() {
  return verifyTmemRead(*this, getSource().getType(), getType());
}

//===----------------------------------------------------------------------===//
// CombineOp
//===----------------------------------------------------------------------===//

SmallVector<CombineOp::Step> CombineOp::getSteps() {
  const layout::RegisterLayout &layout = *getLayout(getInputs()[0].getType());
  SmallVector<Step> steps;
  auto add = [&](Step::Unit unit, const layout::Digits &digits) {
    int64_t weight = 1;
    for (const layout::Digit &digit : digits) {
      if (digit.axis == getAxis())
        steps.push_back({unit, digit, weight});
      weight *= digit.extent;
    }
  };
  // A reduction starts with what is cheap. A scan has no choice.
  add(Step::Unit::Register, layout.getRegisters());
  add(Step::Unit::Lane, layout.getLanes());
  add(Step::Unit::Warp, layout.getWarps());
  if (getScan())
    llvm::sort(steps, [](const Step &lhs, const Step &rhs) {
      return lhs.digit.step < rhs.digit.step;
    });
  return steps;
}

int64_t CombineOp::getSlotBytes() {
  int64_t bits = 0;
  for (Value input : getInputs())
    bits = std::max(bits, getStorageBits(getElementTypeOrSelf(input)));
  return bits / 8;
}

int64_t CombineOp::getScratchBytes() {
  const layout::RegisterLayout &layout = *getLayout(getInputs()[0].getType());
  int64_t numTotals = layout.getNumRegisters();
  int64_t numSlots = 0;
  for (const Step &step : getSteps()) {
    if (step.unit == Step::Unit::Register)
      numTotals /= step.digit.extent;
    if (step.unit == Step::Unit::Warp)
      numSlots += numTotals * std::ssize(getInputs());
  }
  return numSlots * getSlotBytes() * layout.getNumWarps() *
         layout::lanesPerWarp;
}

LogicalResult CombineOp::verify() {
  auto first =
      getInputs().empty() ? nullptr : getTileType(getInputs()[0].getType());
  if (!first || !getLayout(first) || getAxis() >= first.getRank())
    return emitOpError("needs inputs that have a layout and the axis");
  SmallVector<int64_t> shape(first.getShape());
  layout::RegisterLayout layout = *getLayout(first);
  if (!getScan()) {
    layout = layout.reduce(static_cast<int>(getAxis()), shape.size());
    shape.erase(shape.begin() + getAxis());
  }

  SmallVector<Type> elements, inputs, results;
  for (Attribute identity : getIdentities()) {
    if (!isa<IntegerAttr, FloatAttr>(identity))
      return emitOpError("needs numbers as identities");
    Type element = elements.emplace_back(cast<TypedAttr>(identity).getType());
    inputs.push_back(first.clone(element));
    results.push_back(
        withLayout(RankedTensorType::get(shape, element), layout));
  }
  if (getInputs().getTypes() != inputs || getResultTypes() != results)
    return emitOpError(
               "needs inputs of one shape and layout, with the types of "
               "the identities, and the results ")
           << results;
  Block &body = getCombiner().front();
  if (body.empty() || !isa<YieldOp>(body.back()) ||
      body.back().getOperandTypes() != elements ||
      !llvm::equal(body.getArgumentTypes(),
                   llvm::concat<Type>(elements, elements)))
    return emitOpError("needs a combiner from all left and all right values to "
                       "one value for each input");
  int64_t available =
      getScratch() ? getScratch().getType().getSizeInBytes() : 0;
  if (available < getScratchBytes())
    return emitOpError() << "needs " << getScratchBytes()
                         << " bytes of scratch, but has " << available;
  return success();
}
