//===- CopyOps.cpp - Checks of the operations that fill and empty buffers -===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Target/Tma.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Checks what every copy between a view and a buffer needs.
static LogicalResult verifyCopy(Operation *op, tile::ViewType view,
                                ValueRange offsets, BufferType buffer) {
  if (std::cmp_not_equal(offsets.size(), view.getRank()))
    return op->emitOpError()
           << "has " << offsets.size() << " offsets for a view of rank "
           << view.getRank();
  bool gathers = llvm::any_of(offsets.getTypes(), llvm::IsaPred<TensorType>);
  if (buffer.getShape().size() != 2 || (view.getRank() < 2 && !gathers) ||
      buffer.getElementType() != view.getElementType())
    return op->emitOpError("needs a buffer of rank 2, and a view of at least "
                           "that rank with the same element type");
  std::optional<layout::Panels> panels =
      buffer.getLayout().getPanels(buffer.getElementBits());
  if (!panels || panels->rowElements * buffer.getElementBits() / 8 %
                         layout::SharedLayout::chunkBytes !=
                     0)
    return op->emitOpError("needs a buffer of panels whose rows are a multiple "
                           "of 16 bytes, swizzled if they have 32, 64 or 128");
  return success();
}

static LogicalResult verifyTensorCopy(Operation *op, tile::ViewType view,
                                      ValueRange offsets, BufferType buffer) {
  if (failed(verifyCopy(op, view, offsets, buffer)))
    return failure();
  if (view.getRank() > target::tma::maxRank)
    return op->emitOpError() << "has a view of rank " << view.getRank()
                             << ", but the limit is " << target::tma::maxRank;
  if (!target::tma::Boxes::cover(buffer.getLayout(), buffer.getElementBits()))
    return op->emitOpError("has a buffer that no aligned boxes fill");
  return success();
}

static LogicalResult verifyAcquired(Operation *op, Value buffer) {
  AcquireOp acquire = getAcquire(buffer);
  if (!acquire || acquire->getBlock() != op->getBlock())
    return op->emitOpError("needs the stage of a slot acquired in its block");
  return success();
}

static LogicalResult verifyAnswer(Operation *op, BufferType buffer) {
  if (buffer.getSizeInBytes() != target::claimBytes)
    return op->emitOpError("needs a buffer of ")
           << target::claimBytes << " bytes";
  return success();
}

LogicalResult ClaimOp::verify() {
  if (failed(verifyAcquired(*this, getBuffer())))
    return failure();
  return verifyAnswer(*this, getBuffer().getType());
}

LogicalResult ClaimedOp::verify() {
  return verifyAnswer(*this, getBuffer().getType());
}

LogicalResult LoadInvariantOp::verify() {
  tile::ViewType view = getView().getType();
  if (std::cmp_not_equal(getOffsets().size(), view.getRank()) ||
      getType() != view.getElementType() ||
      (getFillAttr() && getFillAttr().getType() != getType()))
    return emitOpError(
        "needs an offset for each axis, and the view's element type");
  return success();
}

LogicalResult CopyOp::verify() {
  BufferType buffer = getBuffer().getType();
  if (getFillAttr() && getFillAttr().getType() != buffer.getElementType())
    return emitOpError("needs a fill of the element type");
  if (getAsync() && failed(verifyAcquired(*this, getBuffer())))
    return failure();
  if (getAsync() && (getFillAttr() || getVector() * buffer.getElementBits() <
                                          8 * target::minAsyncCopyBytes))
    return emitOpError("is async, so it takes no fill and must move at least ")
           << target::minAsyncCopyBytes << " bytes at a time";
  if (failed(verifyCopy(*this, getView().getType(),
                        getRuns().empty() ? getOffsets() : getRuns(), buffer)))
    return failure();
  if (getRuns().empty())
    return success();

  SmallVector<int64_t, 2> shape(buffer.getShape());
  int64_t &length = shape[buffer.getLayout().getDigits()[0].axis];
  bool isWhole = length % getVector() == 0;
  length /= getVector();
  auto hasIndexForEachRun = [&](Type type) {
    return getTileType(type).getShape() == ArrayRef(shape) &&
           getElementTypeOrSelf(type).isIntOrIndex();
  };
  if (!getAsync() || !getOffsets().empty() || !isWhole ||
      !llvm::all_of(getRuns().getTypes(), hasIndexForEachRun))
    return emitOpError("has runs, so it must be async, have no offsets, and "
                       "have tiles of ")
           << shape[0] << "x" << shape[1] << " indices";
  return success();
}

LogicalResult TmaLoadOp::verify() {
  if (failed(verifyAcquired(*this, getBuffer())))
    return failure();
  BufferType buffer = getBuffer().getType();
  if (failed(
          verifyTensorCopy(*this, getView().getType(), getOffsets(), buffer)))
    return failure();
  if (getMulticast() &&
      !target::tma::Boxes::cover(buffer.getLayout(), buffer.getElementBits(),
                                 /*parts=*/2))
    return emitOpError("has a buffer whose boxes have no aligned halves");
  return success();
}

LogicalResult TmaStoreOp::verify() {
  BufferType staging = getStaging().getType();
  if (failed(
          verifyTensorCopy(*this, getView().getType(), getOffsets(), staging)))
    return failure();
  RankedTensorType tile = getValue().getType();
  const layout::RegisterLayout *layout = getLayout(tile);
  if (!layout || tile.getRank() != 2 ||
      tile.getElementType() != staging.getElementType() ||
      staging.isPadded(0) || staging.isPadded(1) ||
      !splitsIntoWarpChunks(*layout, tile.getShape(), staging.getShape()))
    return emitOpError("needs a tile that each warp holds as whole chunks of "
                       "the staging buffer's shape and type");
  std::optional<target::tma::Boxes> boxes =
      target::tma::Boxes::cover(staging.getLayout(), staging.getElementBits());
  if (!boxes || boxes->origins.size() != 1)
    return emitOpError("needs a staging buffer that is a single box");
  auto role = (*this)->getParentOfType<RoleOp>();
  auto ring = getStaging().getDefiningOp<AllocOp>();
  if (!ring || ring.isScratch() || !ring->hasOneUse() ||
      ring.getStages() %
              (layout->getNumWarps() * (role ? role.getTeams() : 1)) !=
          0)
    return emitOpError("needs a staging buffer of its own, allocated before "
                       "the roles, with equally many stages for each warp");
  return success();
}
