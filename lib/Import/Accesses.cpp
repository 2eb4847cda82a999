//===- Accesses.cpp - Loads, stores and atomics ---------------------------===//

#include "Pointers.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilejit;
using namespace tilejit::tile_ir;
using stored::TypeTag;

namespace {

/// Elements that are addressed one by one.
struct Elements {
  Translation view;
  /// A tile for each axis of the view.
  SmallVector<Value> indices;
  Value mask;
};

/// A box in a view, without the leading axes along which it has one element.
struct Window {
  SmallVector<Value> offsets;
  /// In the order of the view's axes.
  SmallVector<int64_t> shape;
  /// For each remaining axis of the tile, its position in `shape`.
  SmallVector<int64_t> order;
};

/// The memory order and scope are the first two numbers of every access.
struct Ordering {
  Ordering(Translator &to, const StoredOp &op) {
    using enum tile::MemoryOrder;
    using enum tile::MemoryScope;
    to.expect(!op.results.empty() &&
                  to.getStoredType(op.results.back()).tag == TypeTag::Token,
              "a token as its last result");
    isWeak = op.numbers[0] == 0;
    order = to.choose(op, 0, {Relaxed, Relaxed, Acquire, Release, AcqRel});
    scope = to.choose(op, 1, {Block, Device, System});
    orderClass = to.flow.getOrderClass(op.results.back());
  }

  bool isWeak;
  tile::MemoryOrder order;
  tile::MemoryScope scope;
  uint32_t orderClass;
};

} // namespace

/// Builds an access, with a branch for each array that the view may lie in.
/// `access` gives a value of `type`, or neither is there.
static Value accessView(Translator &to, const Translation &view, Type type,
                        function_ref<Value(Value)> access) {
  if (view.value)
    return access(view.value);
  ArrayRef<ValueId> roots = view.pointer.roots;
  if (roots.empty())
    to.refuse("its pointer comes from no parameter");
  if (roots.size() >= stored::maxDepth)
    to.refuse("its pointer may come from " + Twine(roots.size()) +
              " parameters; the limit is " + Twine(stored::maxDepth - 1));
  SmallVector<scf::IfOp> branches;
  auto yield = [&](Value value) {
    scf::YieldOp::create(to, value ? ValueRange(value) : ValueRange());
  };
  for (ValueId root : roots.drop_back()) {
    Value isChosen =
        to.make<arith::CmpIOp>(arith::CmpIPredicate::eq, view.pointer.choice,
                               to.makeBits(to.getI32Type(), root));
    branches.push_back(
        scf::IfOp::create(to, type ? TypeRange(type) : TypeRange(), isChosen,
                          /*addThenBlock=*/true, /*addElseBlock=*/true));
    to.setInsertionPointToEnd(branches.back().thenBlock());
    yield(access(makeView(to, root, view)));
    to.setInsertionPointToEnd(branches.back().elseBlock());
  }
  Value result = access(makeView(to, roots.back(), view));
  for (scf::IfOp branch : llvm::reverse(branches)) {
    yield(result);
    to.setInsertionPointAfter(branch);
    result = type ? branch.getResult(0) : Value();
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Addressing
//===----------------------------------------------------------------------===//

/// Pointers may lie on either side of their root, so they index a view that
/// reaches further both ways than any memory does.
static Elements addressPointers(Translator &to, ValueId id, Value mask) {
  constexpr int64_t reach = int64_t{1} << 56;
  Elements elements = {.view = {.pointer = to.getPointer(id)},
                       .mask = to.toTile(mask)};
  Value &offset = elements.view.pointer.offset;
  elements.indices = {to.toTile(to.apply<arith::AddIOp>(offset, reach))};
  offset = to.makeIndex(-reach);
  // A launch refuses a view that exceeds its buffer, if the arguments alone
  // determine it. The grid is no argument.
  elements.view.extents = {
      to.apply<arith::AddIOp>(to.make<tile::BlockCountOp>(0), 2 * reach)};
  elements.view.strides = {to.makeIndex(1)};
  return elements;
}

/// Where the tile starts along its own `axis`.
static Value getStart(Translator &to, const stored::Type &type,
                      ArrayRef<ValueId> indices, size_t axis) {
  to.expect(indices.size() == type.shape.size(), "an index for each axis");
  return to.apply<arith::MulIOp>(
      to.getIndex(indices[axis], type.tag == TypeTag::GatherView),
      type.strides[axis]);
}

static Elements addressTile(Translator &to, ValueId id,
                            ArrayRef<ValueId> indices) {
  Elements elements = {.view = getTileView(to, id)};
  const stored::Type &type = to.getStoredType(id);
  size_t rank = type.shape.size();
  to.expect(indices.size() == rank, "an index for each axis");
  elements.indices.resize(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    Value &coordinates = elements.indices[type.axes[axis]];
    if (type.tag == TypeTag::GatherView && axis == type.sparseAxis) {
      SmallVector<int64_t> line(rank, 1);
      line[axis] = type.shape[axis];
      coordinates = to.convert<arith::IndexCastOp>(to.getNumbers(indices[axis]),
                                                   to.getIndexType());
      coordinates = to.broadcast(to.reshape(coordinates, line), type.shape);
    } else {
      Value start = to.broadcast(getStart(to, type, indices, axis), type.shape);
      coordinates = to.make<arith::AddIOp>(
          start,
          to.make<tile::IotaOp>(start.getType(), static_cast<uint32_t>(axis)));
    }
  }
  return elements;
}

/// A product takes its operands straight from loads only as matrices, so a
/// tile of one batch becomes one.
static Window addressWindow(Translator &to, const stored::Type &type,
                            ArrayRef<ValueId> indices) {
  Window window;
  window.offsets.resize(type.shape.size());
  window.shape.resize(type.shape.size());
  for (auto [position, axis] : llvm::enumerate(type.axes)) {
    window.offsets[axis] = getStart(to, type, indices, position);
    window.shape[axis] = type.shape[position];
  }
  int64_t dropped = 0;
  for (; window.shape.size() > 2 && window.shape.front() == 1; ++dropped)
    window.shape.erase(window.shape.begin());
  for (int64_t axis : type.axes)
    if (axis >= dropped)
      window.order.push_back(axis - dropped);
  return window;
}

//===----------------------------------------------------------------------===//
// Accesses to single elements
//===----------------------------------------------------------------------===//

static Value modify(Translator &to, const Elements &at, const Ordering &how,
                    tile::AtomicKind kind, Value value) {
  value = to.toTile(value);
  return to.fromTile(accessView(to, at.view, value.getType(), [&](Value view) {
    return to.make<tile::AtomicRmwOp>(value.getType(), kind, value, view,
                                      at.indices, at.mask, how.order, how.scope,
                                      how.orderClass);
  }));
}

static Value compareAndSwap(Translator &to, const Elements &at,
                            const Ordering &how, Value expected, Value value) {
  expected = to.toTile(expected);
  value = to.toTile(value);
  return to.fromTile(accessView(to, at.view, value.getType(), [&](Value view) {
    return to.make<tile::AtomicCasOp>(value.getType(), expected, value, view,
                                      at.indices, at.mask, how.order, how.scope,
                                      how.orderClass);
  }));
}

static Value read(Translator &to, const Elements &at, const Ordering &how,
                  Type type, Value other) {
  if (how.isWeak) {
    Type tile =
        RankedTensorType::get(getShape(type), getElementTypeOrSelf(type));
    other = to.toTile(other);
    return to.fromTile(accessView(to, at.view, tile, [&](Value view) {
      return to.make<tile::GatherOp>(tile, view, at.indices, at.mask, other,
                                     how.orderClass);
    }));
  }
  return modify(to, at, how, tile::AtomicKind::Load,
                other ? other : to.makeBits(type, 0));
}

static void write(Translator &to, const Elements &at, const Ordering &how,
                  Value value) {
  if (!how.isWeak) {
    modify(to, at, how, tile::AtomicKind::Store, value);
    return;
  }
  value = to.toTile(value);
  accessView(to, at.view, Type(), [&](Value view) {
    tile::ScatterOp::create(to, value, view, at.indices, at.mask,
                            how.orderClass);
    return Value();
  });
}

static tile::AtomicKind getAtomicKind(Translator &to, const StoredOp &op) {
  using enum tile::AtomicKind;
  return to.choose(op, 2,
                   {And, Or, Xor, Add, Add, Max, Min, UMax, UMin, Exchange});
}

/// A printed line stays whole without the lock, so taking it always succeeds.
static bool skipPrintLock(Translator &to, const StoredOp &op) {
  if (!to.getPointer(op.operands[0][0]).isPrintLock)
    return false;
  to.defineResult(op, to.getOperand(op, 1));
  return true;
}

static void atomicModify(Translator &to, const StoredOp &op) {
  if (skipPrintLock(to, op))
    return;
  Elements at = addressPointers(to, op.operands[0][0], to.getOperand(op, 2));
  to.defineResult(op, modify(to, at, {to, op}, getAtomicKind(to, op),
                             to.getOperand(op, 1)));
}

static void atomicCompareAndSwap(Translator &to, const StoredOp &op) {
  if (skipPrintLock(to, op))
    return;
  Elements at = addressPointers(to, op.operands[0][0], to.getOperand(op, 3));
  Value expected = to.getOperand(op, 1);
  Value old = compareAndSwap(to, at, {to, op}, expected, to.getOperand(op, 2));
  // An element that is masked off gives what was expected of it.
  if (Value mask = to.getOperand(op, 3))
    old = to.make<arith::SelectOp>(mask, old, expected);
  to.defineResult(op, old);
}

//===----------------------------------------------------------------------===//
// Accesses to tiles of a view
//===----------------------------------------------------------------------===//

/// Null for all bits zero, which is the language's default.
static TypedAttr getFill(Translator &to, stored::Padding padding,
                         Type element) {
  using enum stored::Padding;
  if (padding == Zero)
    return {};
  auto real = dyn_cast<FloatType>(element);
  to.expect(real != nullptr, "floats for its padding");
  const llvm::fltSemantics &format = real.getFloatSemantics();
  bool exists = APFloat::semanticsHasInf(format);
  if (padding == NaN)
    exists = APFloat::semanticsHasNaN(format);
  else if (padding == NegativeZero)
    exists = APFloat::semanticsHasSignedRepr(format);
  if (!exists)
    to.refuse("its element type cannot hold its padding value");
  if (padding == NaN)
    return to.getFloatAttr(real, APFloat::getQNaN(format));
  return to.getFloatAttr(
      real, padding == NegativeZero
                ? APFloat::getZero(format, /*Negative=*/true)
                : APFloat::getInf(format, padding == NegativeInfinity));
}

static void loadTile(Translator &to, const StoredOp &op) {
  ValueId id = op.operands[0][0];
  const Translation &view = getTileView(to, id);
  const stored::Type &type = to.getStoredType(id);
  Ordering how(to, op);
  Type element = to.convertElement(*type.inner->inner);
  TypedAttr fill = getFill(to, type.padding, element);
  if (!how.isWeak || type.tag == TypeTag::GatherView) {
    Value other =
        fill ? to.broadcast(to.make<arith::ConstantOp>(fill), type.shape)
             : Value();
    Elements at = addressTile(to, id, op.operands[1]);
    return to.defineResult(
        op, read(to, at, how, getShaped(type.shape, element), other));
  }
  Window window = addressWindow(to, type, op.operands[1]);
  Type loaded = RankedTensorType::get(window.shape, element);
  Value value = to.fromTile(accessView(to, view, loaded, [&](Value made) {
    return to.make<tile::LoadOp>(loaded, made, window.offsets, fill,
                                 how.orderClass);
  }));
  to.defineResult(op,
                  to.reshape(to.transpose(value, window.order), type.shape));
}

static void storeTile(Translator &to, const StoredOp &op) {
  ValueId id = op.operands[1][0];
  const Translation &view = getTileView(to, id);
  const stored::Type &type = to.getStoredType(id);
  Ordering how(to, op);
  Value value = to.getOperand(op, 0);
  to.expect(llvm::equal(getShape(value), type.shape),
            "a tile of its view's shape");
  if (!how.isWeak || type.tag == TypeTag::GatherView)
    return write(to, addressTile(to, id, op.operands[2]), how, value);

  Window window = addressWindow(to, type, op.operands[2]);
  SmallVector<int64_t> shape, inverse(window.order.size());
  for (auto [position, axis] : llvm::enumerate(window.order)) {
    shape.push_back(window.shape[axis]);
    inverse[axis] = static_cast<int64_t>(position);
  }
  value = to.toTile(to.transpose(to.reshape(value, shape), inverse));
  accessView(to, view, Type(), [&](Value made) {
    tile::StoreOp::create(to, value, made, window.offsets, how.orderClass);
    return Value();
  });
}

void tile_ir::addAccessRules(Rules &rules) {
  rules["load_view"] = loadTile;
  rules["store_view"] = storeTile;
  rules["atomic_rmw"] = atomicModify;
  rules["atomic_cas"] = atomicCompareAndSwap;
  rules["atomic_red_view"] = [](Translator &to, const StoredOp &op) {
    Elements at = addressTile(to, op.operands[0][0], op.operands[1]);
    modify(to, at, {to, op}, getAtomicKind(to, op), to.getOperand(op, 2));
  };
  rules["load_ptr"] = [](Translator &to, const StoredOp &op) {
    Elements at = addressPointers(to, op.operands[0][0], to.getOperand(op, 1));
    to.defineResult(
        op, read(to, at, {to, op}, to.getResultType(op), to.getOperand(op, 2)));
  };
  rules["store_ptr"] = [](Translator &to, const StoredOp &op) {
    Elements at = addressPointers(to, op.operands[0][0], to.getOperand(op, 2));
    write(to, at, {to, op}, to.getOperand(op, 1));
  };

  // Tokens live on as ordering classes. Every kernel waits for the one before
  // it at its start, which is never later than a program asks for.
  for (StringRef name : {"make_token", "join_tokens", "memory_fence_alias",
                         "gdc_launch_dependents", "gdc_wait"})
    rules[name] = [](Translator &, const StoredOp &) {};
}
