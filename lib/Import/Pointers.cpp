//===- Pointers.cpp - Pointers, views and what is assumed of them ---------===//

#include "Pointers.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilejit;
using namespace tilejit::tile_ir;
using stored::TypeTag;

static Type getPointee(Translator &to, ValueId root) {
  return to.convertElement(*to.getStoredType(root).inner->inner);
}

static int64_t getStorageBits(Type element) {
  unsigned bits = llvm::bit_ceil(element.getIntOrFloatBitWidth());
  return bits == 1 ? 8 : bits;
}

/// The bytes of an element that has an address of its own.
static int64_t getBytes(Translator &to, Type element) {
  if (tile::isSubByte(element))
    to.refuse("the elements of a list's arrays must fill whole bytes");
  return getStorageBits(element) / 8;
}

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

static void offsetPointer(Translator &to, const StoredOp &op) {
  Pointer pointer = to.getPointer(op.operands[0][0]);
  Value distance =
      to.convert<arith::IndexCastOp>(to.getOperand(op, 1), to.getIndexType());
  pointer.offset = matchPattern(pointer.offset, m_Zero())
                       ? distance
                       : to.make<arith::AddIOp>(pointer.offset, distance);
  to.define(op.results[0], pointer);
}

static void integerToPointer(Translator &to, const StoredOp &op) {
  Value address = to.getOperand(op, 0);
  ValueId result = op.results[0];
  to.expect(to.getStoredType(result).holdsPointers(), "pointers as its result");
  // A null pointer starts a variable that a loop assigns before it reads.
  if (to.flow.isConstant(op.operands[0][0])) {
    if (!matchPattern(address, m_Zero()))
      to.refuse("a constant address must be 0; pass an array");
    return to.define(result,
                     Pointer{.offset = to.makeBits(to.getResultType(op), 0)});
  }
  ValueId root = to.flow.getRoots(result).back();
  Value offset = to.apply<arith::DivUIOp>(
      to.convert<arith::IndexCastOp>(address, to.getIndexType()),
      getBytes(to, getPointee(to, root)));
  to.define(result, Pointer{.roots = {root}, .offset = offset});
}

static void castPointer(Translator &to, const StoredOp &op) {
  Pointer pointer = to.getPointer(op.operands[0][0]);
  to.define(op.results[0], pointer);
  if (to.getStoredType(op.results[0]).inner->inner->tag !=
      to.getStoredType(op.operands[0][0]).inner->inner->tag)
    to.refuse("a pointer cannot change its element type");
}

static void getGlobal(Translator &to, const StoredOp &op) {
  if (op.bytes != "print_mutex")
    to.refuse("the tile language has no global variables; pass an array");
  to.define(op.results[0],
            Pointer{.offset = to.makeIndex(0), .isPrintLock = true});
}

static void assumeAligned(Translator &to, Pointer &pointer, int64_t divisor) {
  if (pointer.roots.size() != 1 || !pointer.offset.getType().isIndex())
    return;
  ValueId root = pointer.roots[0];
  int64_t known = divisor;
  if (to.flow.isParameter(root)) {
    tile::FactsAttr facts = to.kernel.getFacts(root);
    known = facts ? facts.getDivisor() : 1;
  }
  if (matchPattern(pointer.offset, m_Zero())) {
    // Under a condition, the promise need not hold for every launch.
    if (divisor > known && to.getInsertionBlock() == to.kernel.getBody())
      to.kernel.setFacts(root, tile::FactsAttr::get(to.getContext(), divisor,
                                                    std::nullopt, {}, {},
                                                    /*disjoint=*/false));
    return;
  }
  int64_t elements =
      std::min(known, divisor) * 8 / getStorageBits(getPointee(to, root));
  if (elements > 1)
    pointer.offset = to.make<tile::AssumeOp>(pointer.offset, elements);
}

/// Keeps what is said of scalars' divisors. Nothing needs the rest.
static void assume(Translator &to, const StoredOp &op) {
  constexpr uint64_t maxDivisor = uint64_t{1} << 24;
  auto [kind, stated] = op.attributes[0];
  int64_t divisor = 1;
  if (kind == stored::Attribute::Divisor && stated != 0 && !to.isInCombiner)
    divisor = static_cast<int64_t>(std::min(stated & -stated, maxDivisor));
  ValueId source = op.operands[0][0];
  if (to.getStoredType(source).holdsPointers()) {
    Pointer pointer = to.getPointer(source);
    assumeAligned(to, pointer, divisor);
    return to.define(op.results[0], pointer);
  }
  if (&to.getStoredType(source) == &to.getStoredType(op.results[0]) &&
      to.getStoredType(source).tag != TypeTag::Tile) {
    to.lookup(op.results[0]) = to.lookup(source);
    return;
  }
  Value value = to.getNumbers(source);
  if (divisor > 1 && value.getType().isInteger() &&
      !matchPattern(value, m_Constant()))
    value = to.make<tile::AssumeOp>(value, divisor);
  to.defineResult(op, value);
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Value tile_ir::makeView(Translator &to, ValueId root,
                        const Translation &parts) {
  Type element = getPointee(to, root);
  SmallVector<int64_t> shape(parts.extents.size(), ShapedType::kDynamic),
      strides = shape;
  if (tile::isSubByte(element)) {
    auto packed = llvm::find_if(llvm::reverse(parts.strides), [](Value stride) {
      return matchPattern(stride, m_One());
    });
    if (packed == parts.strides.rend())
      to.refuse("an array of 4-bit elements needs an axis whose stride is the "
                "constant 1");
    strides[parts.strides.rend() - packed - 1] = 1;
  }
  Value base, offset = parts.pointer.offset;
  if (to.flow.isParameter(root)) {
    base = to.kernel.getArgument(root);
    if (matchPattern(offset, m_Zero()))
      offset = nullptr;
  } else {
    base = to.make<tile::IntToPtrOp>(
        tile::PointerType::get(element),
        to.apply<arith::MulIOp>(std::exchange(offset, nullptr),
                                getBytes(to, element)));
  }
  return to.make<tile::MakeViewOp>(
      tile::ViewType::get(to.getContext(), shape, element, strides), base,
      offset, parts.extents, parts.strides);
}

static SmallVector<Value, 0> mixStatic(Translator &to, ArrayRef<int64_t> stated,
                                       ArrayRef<ValueId> operands) {
  to.expect(llvm::count(stated, stored::dynamic) == std::ssize(operands),
            "an operand for each dynamic extent and stride");
  SmallVector<Value, 0> values;
  for (int64_t number : stated)
    values.push_back(
        number == stored::dynamic
            ? to.getIndex(operands.consume_front(), /*isSigned=*/true)
            : to.makeIndex(number));
  return values;
}

static void makeTensorView(Translator &to, const StoredOp &op) {
  to.expect(op.results.size() == 1 &&
                to.getStoredType(op.results[0]).tag == TypeTag::TensorView,
            "a tensor view as its result");
  const stored::Type &type = to.getStoredType(op.results[0]);
  if (std::ssize(type.shape) > tile::maxRank)
    to.refuse("an array has rank " + Twine(type.shape.size()) +
              "; the limit is " + Twine(tile::maxRank));
  Translation &view = to.lookup(op.results[0]);
  view.pointer = to.getPointer(op.operands[0][0]);
  to.expect(view.pointer.offset.getType().isIndex(), "one pointer as its base");
  view.extents = mixStatic(to, type.shape, op.operands[1]);
  view.strides = mixStatic(to, type.strides, op.operands[2]);
  if (view.pointer.roots.size() == 1)
    view.value = makeView(to, view.pointer.roots[0], view);
}

static bool isTileView(const stored::Type &type) {
  return llvm::is_contained(
      {TypeTag::PartitionView, TypeTag::StridedView, TypeTag::GatherView},
      type.tag);
}

/// The type holds all that a view of tiles adds to its tensor view.
static void makeTileView(Translator &to, const StoredOp &op) {
  const stored::Type &type = to.getStoredType(op.results[0]);
  const stored::Type &source = to.getStoredType(op.operands[0][0]);
  to.expect(isTileView(type) && source.tag == TypeTag::TensorView &&
                source.shape.size() == type.shape.size(),
            "a tensor view of its tiles' rank");
  to.checkShape(type.shape);
  to.lookup(op.results[0]) = to.lookup(op.operands[0][0]);
}

const Translation &tile_ir::getTileView(Translator &to, ValueId id) {
  to.expect(isTileView(to.getStoredType(id)), "a view of tiles");
  return to.lookup(id);
}

static void countTiles(Translator &to, const StoredOp &op) {
  const Translation &view = getTileView(to, op.operands[0][0]);
  const stored::Type &type = to.getStoredType(op.operands[0][0]);
  to.expect(op.results.size() == type.axes.size(), "a result for each axis");
  for (auto [result, axis, step] :
       llvm::zip_equal(op.results, type.axes, type.strides))
    to.defineFromIndex(result,
                       to.apply<arith::CeilDivSIOp>(view.extents[axis], step));
}

static void getExtents(Translator &to, const StoredOp &op) {
  ArrayRef<Value> extents = to.lookup(op.operands[0][0]).extents;
  to.expect(op.results.size() == extents.size(), "a result for each axis");
  for (auto [result, extent] : llvm::zip_equal(op.results, extents))
    to.defineFromIndex(result, extent);
}

void tile_ir::addPointerRules(Rules &rules) {
  rules["offset"] = offsetPointer;
  rules["int_to_ptr"] = integerToPointer;
  rules["ptr_to_ptr"] = castPointer;
  rules["get_global"] = getGlobal;
  rules["assume"] = assume;
  rules["make_tensor_view"] = makeTensorView;
  for (StringRef name :
       {"make_partition_view", "make_strided_view", "make_gather_scatter_view"})
    rules[name] = makeTileView;
  rules["get_index_space_shape"] = countTiles;
  rules["get_tensor_shape"] = getExtents;
}
