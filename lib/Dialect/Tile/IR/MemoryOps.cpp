//===- MemoryOps.cpp - Views and accesses to memory -----------------------===//

#include "Checks.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

constexpr int64_t maxWorkspaceElements = int64_t{1} << 26;

LogicalResult MakeViewOp::verify() {
  ViewType view = getType();
  std::optional<int64_t> packed = view.getPackedAxis();
  if (llvm::any_of(view.getShape(), ShapedType::isStatic) ||
      llvm::count_if(view.getStrides(), ShapedType::isStatic) !=
          (packed ? 1 : 0))
    return emitOpError("gives ")
           << view << "; write '?' for every extent and "
           << (packed ? "for every stride but the packed axis's"
                      : "leave out the strides");
  if (std::ssize(getExtents()) != view.getRank() ||
      std::ssize(getStrides()) != view.getRank())
    return emitOpError("needs an extent and a stride for each of the view's ")
           << view.getRank() << " axes, but has " << getExtents().size()
           << " and " << getStrides().size();
  if (packed && !matchPattern(getStrides()[*packed], m_One()))
    return emitOpError("needs the constant 1 as the stride of the packed axis ")
           << *packed;
  return success();
}

LogicalResult IntToPtrOp::verify() {
  if (Type element = getType().getElementType(); isSubByte(element))
    return emitOpError("cannot point to the packed ")
           << element << "; point to i8, and use tile.unpack";
  return success();
}

LogicalResult WorkspaceOp::verify() {
  ViewType view = getType();
  SmallVector<int64_t> strides(view.getRank());
  int64_t elements = 1;
  for (int64_t axis = view.getRank() - 1; axis >= 0; --axis) {
    strides[axis] = elements;
    if (view.getShape()[axis] <= 0)
      return emitOpError("needs a positive number as the extent of axis ")
             << axis;
    if (llvm::MulOverflow(elements, view.getShape()[axis], elements) ||
        elements > maxWorkspaceElements)
      return emitOpError("gives ")
             << view << ", above the limit of " << maxWorkspaceElements
             << " elements; pass a view as a parameter";
  }
  if (!llvm::equal(view.getStrides(), strides))
    return emitOpError("must be dense and row-major; write strides = [")
           << strides << "]";
  return success();
}

LogicalResult ExtentOp::verify() {
  int64_t rank = getView().getType().getRank();
  if (getAxis() >= rank)
    return emitOpError("asks for axis ")
           << getAxis() << " of a view of rank " << rank;
  return success();
}

OpFoldResult ExtentOp::fold(FoldAdaptor) {
  if (auto made = getView().getDefiningOp<MakeViewOp>())
    return made.getExtents()[getAxis()];
  int64_t extent = getView().getType().getShape()[getAxis()];
  if (ShapedType::isDynamic(extent))
    return {};
  return IntegerAttr::get(getType(), extent);
}

//===----------------------------------------------------------------------===//
// Accesses to a window
//===----------------------------------------------------------------------===//

static LogicalResult verifyViewHolds(Operation *op, ViewType view,
                                     RankedTensorType tile) {
  if (tile.getElementType() != view.getElementType())
    return op->emitOpError("has a tile of ")
           << tile.getElementType() << " but a view of "
           << view.getElementType() << "; convert with an arith operation";
  return success();
}

static LogicalResult verifyWholeGroups(Operation *op, RankedTensorType tile,
                                       ViewType view) {
  std::optional<int64_t> packed = view.getPackedAxis();
  if (!packed)
    return success();
  int64_t axis = *packed - (view.getRank() - tile.getRank());
  if (axis < 0)
    return op->emitOpError("has a tile of rank ")
           << tile.getRank() << ", which does not span the packed axis "
           << *packed << "; use a tile of rank " << view.getRank() - *packed;
  return verifyPackedExtent(op, tile, axis, tile.getElementType());
}

static LogicalResult verifyAccess(Operation *op, RankedTensorType tile,
                                  ViewType view, ValueRange offsets) {
  if (std::ssize(offsets) != view.getRank())
    return op->emitOpError("needs one offset for each of the view's ")
           << view.getRank() << " axes, but has " << offsets.size();
  if (tile.getRank() > view.getRank())
    return op->emitOpError("has a tile of rank ")
           << tile.getRank() << ", above the view's rank " << view.getRank();
  if (failed(verifyViewHolds(op, view, tile)))
    return failure();
  return verifyWholeGroups(op, tile, view);
}

LogicalResult LoadOp::verify() {
  Type element = getType().getElementType();
  TypedAttr fill = getFillAttr();
  if (fill && (fill.getType() != element || !isa<IntegerAttr, FloatAttr>(fill)))
    return emitOpError("needs a number of type ")
           << element << " as its fill, not " << fill;
  return verifyAccess(*this, getType(), getView().getType(), getOffsets());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getValue().getType(), getView().getType(),
                      getOffsets());
}

//===----------------------------------------------------------------------===//
// Accesses by index
//===----------------------------------------------------------------------===//

template <typename OpType>
static LogicalResult verifyIndexedAccess(OpType op,
                                         TypedValue<RankedTensorType> tile) {
  ViewType view = op.getView().getType();
  if (std::ssize(op.getIndices()) != view.getRank())
    return op.emitOpError("needs a tile of indices for each of the view's ")
           << view.getRank() << " axes, but has " << op.getIndices().size();
  SmallVector<ExtentAttr> extents = getExtentsOf(tile);
  for (auto [axis, indices] : llvm::enumerate(op.getIndices())) {
    Type element = getElementTypeOrSelf(indices);
    if (!element.isIntOrIndex())
      return op.emitOpError("needs integers as the indices of axis ")
             << axis << ", not " << element;
    if (failed(verifyExtents(op, "the indices of axis " + Twine(axis), indices,
                             extents)))
      return failure();
  }
  if (Value mask = op.getMask())
    if (failed(verifyExtents(op, "the mask", mask, extents)) ||
        failed(verifyElementType(op, "the mask", mask,
                                 IntegerType::get(op.getContext(), 1))))
      return failure();
  return verifyViewHolds(op, view, tile.getType());
}

LogicalResult GatherOp::verify() {
  if (Value other = getOther())
    if (failed(verifyExtents(*this, "'other'", other, getExtents(getType()))) ||
        failed(verifyElementType(*this, "'other'", other,
                                 getType().getElementType())))
      return failure();
  return verifyIndexedAccess(*this, getResult());
}

LogicalResult ScatterOp::verify() {
  ViewType view = getView().getType();
  if (view.getPackedAxis())
    return emitOpError("cannot write single elements of ")
           << view.getElementType()
           << ", which share bytes; use tile.store, or scatter the result of "
              "tile.pack to a view of i8";
  return verifyIndexedAccess(*this, getValue());
}

static LogicalResult verifyAtomicElement(Operation *op, AtomicKind kind,
                                         Type element) {
  bool isAllowed = element.isInteger(32) || element.isInteger(64);
  StringRef allowed = "i32 or i64";
  if (kind == AtomicKind::Add) {
    isAllowed |=
        isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
    allowed = "i32, i64, f16, bf16, f32 or f64";
  } else if (kind == AtomicKind::Exchange) {
    isAllowed |= isa<Float32Type, Float64Type>(element);
    allowed = "i32, i64, f32 or f64";
  } else if (kind == AtomicKind::Load || kind == AtomicKind::Store) {
    isAllowed = !isSubByte(element) && !element.isTF32();
    allowed = "elements that fill whole bytes";
  }
  if (!isAllowed)
    return op->emitOpError("cannot apply '")
           << stringifyAtomicKind(kind) << "' to " << element << "; use "
           << allowed;
  return success();
}

LogicalResult AtomicRmwOp::verify() {
  if (failed(verifyIndexedAccess(*this, getValue())))
    return failure();
  bool isLoad = getKind() == AtomicKind::Load;
  MemoryOrder strongest = isLoad ? MemoryOrder::Acquire : MemoryOrder::Release;
  if ((isLoad || getKind() == AtomicKind::Store) &&
      getOrder() != MemoryOrder::Relaxed && getOrder() != strongest)
    return emitOpError("cannot ")
           << stringifyAtomicKind(getKind()) << " with the order "
           << stringifyMemoryOrder(getOrder()) << "; use relaxed or "
           << stringifyMemoryOrder(strongest);
  return verifyAtomicElement(*this, getKind(), getType().getElementType());
}

LogicalResult AtomicCasOp::verify() {
  if (failed(verifyIndexedAccess(*this, getValue())))
    return failure();
  return verifyAtomicElement(*this, AtomicKind::Exchange,
                             getType().getElementType());
}
