//===- Checks.cpp - What several verifiers require ------------------------===//

#include "Checks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Builders.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<ExtentAttr> tile::getExtentsOf(Value tile) {
  return getExtents(cast<RankedTensorType>(tile.getType()));
}

SmallVector<Type> tile::getElementTypes(ValueRange tiles) {
  return llvm::map_to_vector(
      tiles, [](Value tile) { return getElementTypeOrSelf(tile); });
}

std::string tile::toString(ArrayRef<ExtentAttr> extents) {
  auto texts = llvm::map_to_vector(
      extents, [](ExtentAttr extent) { return extent.str(); });
  return "[" + llvm::join(texts, ", ") + "]";
}

LogicalResult tile::verifyExtents(Operation *op, const Twine &role, Value tile,
                                  ArrayRef<ExtentAttr> expected) {
  SmallVector<ExtentAttr> actual = getExtentsOf(tile);
  if (!llvm::equal(actual, expected))
    return op->emitOpError("needs extents ")
           << toString(expected) << " in " << role << ", not "
           << toString(actual);
  return success();
}

LogicalResult tile::verifyElementType(Operation *op, const Twine &role,
                                      Value value, Type expected) {
  Type actual = getElementTypeOrSelf(value);
  if (actual != expected)
    return op->emitOpError("needs elements of ")
           << expected << " in " << role << ", not " << actual;
  return success();
}

LogicalResult tile::verifyAxis(Operation *op, Value tile, unsigned axis) {
  int64_t rank = cast<RankedTensorType>(tile.getType()).getRank();
  if (axis >= rank)
    return op->emitOpError("asks for axis ")
           << axis << " of a tile of rank " << rank;
  return success();
}

LogicalResult tile::verifyPackedExtent(Operation *op, RankedTensorType tile,
                                       int64_t axis, Type element) {
  PackingGroup group = getPackingGroup(element);
  bool isBytes = tile.getElementType() != element;
  int64_t unit = isBytes ? group.bytes : group.elements;
  SmallVector<ExtentAttr> extents = getExtents(tile);
  int64_t count = extents[axis].getNumerator();
  if (!extents[axis].isNumber() || count % unit == 0)
    return success();
  SmallVector<ExtentAttr> whole = extents;
  whole[axis] =
      ExtentAttr::get(op->getContext(), std::max(count - count % unit, unit));
  return op->emitOpError("needs a multiple of ")
         << unit << (isBytes ? " bytes" : " elements") << " of " << element
         << " along the packed axis " << axis << ": extents such as "
         << toString(whole) << ", not " << toString(extents);
}

ExtentAttr tile::scaleExtent(ExtentAttr extent, int64_t times, int64_t over) {
  if (llvm::MulOverflow(extent.getNumerator(), times, times) ||
      llvm::MulOverflow(extent.getDenominator(), over, over))
    return {};
  return ExtentAttr::get(extent.getContext(), times, over, extent.getNames());
}

LogicalResult tile::verifyHasNoNul(Operation *op, StringRef role,
                                   StringRef text) {
  size_t position = text.find('\0');
  if (position != StringRef::npos)
    return op->emitOpError("has a NUL at byte ")
           << position << " of its " << role << "; remove it";
  return success();
}

static bool isScalarComputation(Operation &op) {
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return (isa<ConstantOp, InlinePtxOp>(op) ||
          isa_and_present<arith::ArithDialect, math::MathDialect>(
              op.getDialect())) &&
         llvm::all_of(op.getOperandTypes(), isScalar) &&
         llvm::all_of(op.getResultTypes(), isScalar);
}

LogicalResult tile::verifyScalarRegion(Region &region, StringRef role,
                                       TypeRange from, TypeRange to) {
  Operation *op = region.getParentOp();
  Block &body = region.front();
  if (!llvm::equal(body.getArgumentTypes(), from))
    return op->emitOpError("needs a ")
           << role << " that takes (" << from << "), not ("
           << body.getArgumentTypes() << ")";
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!yield)
    return op->emitOpError("needs a tile.yield at the end of its ") << role;
  if (!llvm::equal(yield.getOperandTypes(), to))
    return yield.emitOpError("must give (")
           << to << "), not (" << yield.getOperandTypes() << ")";
  for (Operation &nested : body.without_terminator())
    if (!isScalarComputation(nested))
      return nested.emitOpError("cannot be in a ")
             << role
             << ", which holds only arith and math operations on scalars";
  return success();
}
