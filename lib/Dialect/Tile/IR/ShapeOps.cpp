//===- ShapeOps.cpp - Making and rearranging tiles ------------------------===//

#include "Checks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include <utility>

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyKeepsElementType(Operation *op) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (from != to)
    return op->emitOpError("cannot change the element type from ")
           << from << " to " << to;
  return success();
}

LogicalResult BroadcastOp::verify() {
  SmallVector<ExtentAttr> source = getExtents(getSource().getType());
  SmallVector<ExtentAttr> result = getExtents(getType());
  if (source.size() > result.size())
    return emitOpError("cannot lower the rank from ")
           << source.size() << " to " << result.size();
  ExtentAttr one = ExtentAttr::get(getContext(), 1);
  for (auto [axis, from, to] :
       llvm::enumerate(source, ArrayRef(result).take_back(source.size())))
    if (from != to && from != one)
      return emitOpError("cannot stretch source axis ")
             << axis << " from " << from.str() << " to " << to.str()
             << "; only an extent of 1 stretches";
  return verifyKeepsElementType(*this);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : Value();
}

LogicalResult TransposeOp::verify() {
  SmallVector<ExtentAttr> source = getExtents(getSource().getType());
  SmallVector<ExtentAttr> result = getExtents(getType());
  ArrayRef<int64_t> permutation = getPermutation();
  if (source.size() != result.size())
    return emitOpError("cannot change the rank from ")
           << source.size() << " to " << result.size();
  SmallVector<int64_t> sorted(permutation);
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(std::ssize(source))))
    return emitOpError("needs each axis from 0 to ")
           << source.size() - 1 << " once, but has [" << permutation << "]";
  for (auto [axis, from] : llvm::enumerate(permutation))
    if (result[axis] != source[from])
      return emitOpError("result axis ")
             << axis << " has extent " << result[axis].str()
             << ", but is source axis " << from << " of extent "
             << source[from].str();
  return verifyKeepsElementType(*this);
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  bool isIdentity =
      llvm::is_sorted(getPermutation()) && getSource().getType() == getType();
  return isIdentity ? getSource() : Value();
}

/// The number of elements, or nothing while it depends on a named constant.
/// Such counts are checked when the kernel is specialized.
static std::optional<uint64_t> countElements(Value tile) {
  uint64_t count = 1;
  for (ExtentAttr extent : getExtentsOf(tile)) {
    if (!extent.isNumber())
      return std::nullopt;
    count = llvm::SaturatingMultiply<uint64_t>(count, extent.getNumerator());
  }
  return count;
}

LogicalResult ItemOp::verify() {
  uint64_t count = countElements(getSource()).value_or(1);
  if (count != 1)
    return emitOpError("needs a tile of one element, not of ")
           << count << "; slice or reduce it first";
  return success();
}

LogicalResult IotaOp::verify() {
  Type element = getType().getElementType();
  if (!element.isIntOrIndex())
    return emitOpError("gives integers, not ")
           << element << "; convert with arith.sitofp";
  return verifyAxis(*this, getResult(), getAxis());
}

LogicalResult ReshapeOp::verify() {
  std::optional<uint64_t> from = countElements(getSource());
  std::optional<uint64_t> to = countElements(getResult());
  if (from && to && from != to)
    return emitOpError("cannot change the number of elements from ")
           << *from << " to " << *to;
  return verifyKeepsElementType(*this);
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : Value();
}

static LogicalResult verifyWindow(Operation *op, Value window, Value whole,
                                  ValueRange offsets) {
  SmallVector<ExtentAttr> inner = getExtentsOf(window);
  SmallVector<ExtentAttr> outer = getExtentsOf(whole);
  if (inner.size() != outer.size())
    return op->emitOpError("has a window of rank ")
           << inner.size() << " in a tile of rank " << outer.size()
           << "; use tile.reshape to make them equal";
  if (offsets.size() != outer.size())
    return op->emitOpError("needs one offset for each of the tile's ")
           << outer.size() << " axes, but has " << offsets.size();
  for (auto [axis, part, all] : llvm::enumerate(inner, outer))
    if (part.isNumber() && all.isNumber() &&
        part.getNumerator() > all.getNumerator())
      return op->emitOpError("has a window of extent ")
             << part.str() << " along axis " << axis << ", above the tile's "
             << all.str();
  return verifyKeepsElementType(op);
}

LogicalResult SliceOp::verify() {
  return verifyWindow(*this, getResult(), getSource(), getOffsets());
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : Value();
}

LogicalResult InsertOp::verify() {
  return verifyWindow(*this, getValue(), getDest(), getOffsets());
}

OpFoldResult InsertOp::fold(FoldAdaptor) {
  return getValue().getType() == getType() ? getValue() : Value();
}

LogicalResult ConcatOp::verify() {
  if (getInputs().empty())
    return emitOpError("needs at least one input");
  unsigned axis = getAxis();
  if (failed(verifyAxis(*this, getResult(), axis)))
    return failure();

  SmallVector<ExtentAttr> expected = getExtents(getType());
  ExtentAttr total = expected[axis];
  bool areNumbers = total.isNumber();
  uint64_t sum = 0;
  for (auto [position, input] : llvm::enumerate(getInputs())) {
    if (failed(verifyAxis(*this, input, axis)))
      return failure();
    expected[axis] = getExtentsOf(input)[axis];
    std::string role = "input " + std::to_string(position);
    if (failed(verifyExtents(*this, role, input, expected)) ||
        failed(
            verifyElementType(*this, role, input, getType().getElementType())))
      return failure();
    areNumbers &= expected[axis].isNumber();
    sum = llvm::SaturatingAdd<uint64_t>(sum, expected[axis].getNumerator());
  }
  if (areNumbers && std::cmp_not_equal(sum, total.getNumerator()))
    return emitOpError("joins ") << sum << " elements along axis " << axis
                                 << ", but the result has " << total.str();
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  Value first = getInputs().front();
  return getInputs().size() == 1 && first.getType() == getType() ? first
                                                                 : Value();
}

/// Checks a pack or an unpack, which relate `bytes` and `values` alike.
static LogicalResult verifyPacking(Operation *op, Value bytes, Value values,
                                   unsigned axis) {
  Value source = op->getOperand(0);
  bool packs = source == values;
  Type element = getElementTypeOrSelf(values);
  if (!isSubByte(element))
    return op->emitOpError("works on elements of 4 or 6 bits, not ")
           << element << "; use arith.bitcast between types of one width";
  if (failed(verifyElementType(op, packs ? "the result" : "the source", bytes,
                               IntegerType::get(op->getContext(), 8))) ||
      failed(verifyAxis(op, source, axis)) ||
      failed(verifyPackedExtent(op, cast<RankedTensorType>(source.getType()),
                                axis, element)))
    return failure();
  PackingGroup group = getPackingGroup(element);
  SmallVector<ExtentAttr> expected = getExtentsOf(source);
  expected[axis] =
      packs ? scaleExtent(expected[axis], group.bytes, group.elements)
            : scaleExtent(expected[axis], group.elements, group.bytes);
  if (!expected[axis])
    return op->emitOpError("gives an extent that does not fit 64 bits");
  return verifyExtents(op, "the result", op->getResult(0), expected);
}

LogicalResult UnpackOp::verify() {
  return verifyPacking(*this, getSource(), getResult(), getAxis());
}

LogicalResult PackOp::verify() {
  return verifyPacking(*this, getResult(), getSource(), getAxis());
}

/// What went into the `Inverse` that `op` undoes, if it does.
template <typename Inverse, typename OpType>
static Value foldInverse(OpType op) {
  auto inverse = op.getSource().template getDefiningOp<Inverse>();
  if (inverse && inverse.getAxis() == op.getAxis() &&
      inverse.getSource().getType() == op.getType())
    return inverse.getSource();
  return {};
}

OpFoldResult UnpackOp::fold(FoldAdaptor) { return foldInverse<PackOp>(*this); }

OpFoldResult PackOp::fold(FoldAdaptor) { return foldInverse<UnpackOp>(*this); }

SmallVector<Value> tile::clampOffsets(OpBuilder &builder, Location loc,
                                      ValueRange offsets, RankedTensorType part,
                                      RankedTensorType whole) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  SmallVector<Value> clamped;
  for (auto [offset, size, extent] :
       llvm::zip_equal(offsets, part.getShape(), whole.getShape())) {
    if (size == extent) {
      clamped.push_back(zero);
      continue;
    }
    Value last = arith::ConstantIndexOp::create(builder, loc, extent - size);
    clamped.push_back(builder.createOrFold<arith::MinSIOp>(
        loc, builder.createOrFold<arith::MaxSIOp>(loc, offset, zero), last));
  }
  return clamped;
}
