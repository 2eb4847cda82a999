//===- Memory.cpp - Making views and accessing them -----------------------===//

#include "Shapes.h"
#include "Typing.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilejit::lang {

static Term resolveView(State &s, const Value &view) {
  Term term = s.resolveAny(view);
  if (!isa<tile::ViewType>(term.value.getType()))
    s.fail("expected a view, not " + describe(term) +
           (isa<tile::PointerType>(term.value.getType())
                ? "; make a view of it first"
                : ""));
  return term;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Value Builder::pointerAt(const Operand &address, DType type, Location at) {
  return state->run(at, [&](State &s) {
    Recipe recipe{"tile.int_to_ptr",
                  {toIndex(s, s.resolve(address), "an address")},
                  {s.getChecked<tile::PointerType>(s.translate(type).type)}};
    return s.publish(Term(s.createValue(recipe), type.isUnsigned));
  });
}

Value Builder::makeView(const Value &pointer, const Operands &extents,
                        const Operands &strides,
                        const std::optional<Operand> &offset, Location at) {
  return state->run(at, [&](State &s) {
    Term base = s.resolveAny(pointer);
    if (!isa<tile::PointerType>(base.value.getType()))
      s.fail("a view is made from a pointer, not from " + describe(base));
    SmallVector<mlir::Value> start;
    if (offset)
      start = toIndices(s, {*offset}, "the offset of a view");
    SmallVector<mlir::Value> sizes =
        toIndices(s, extents, "an extent of a view");
    SmallVector<mlir::Value> steps =
        toIndices(s, strides, "a stride of a view");

    SmallVector<int64_t> unknown(sizes.size(), ShapedType::kDynamic);
    SmallVector<int64_t> staticStrides = unknown;
    if (isPacked(pointer.getType().element))
      for (auto [stride, step] : zip(reverse(staticStrides), reverse(steps)))
        if (matchPattern(step, m_One())) {
          stride = 1;
          break;
        }
    Recipe recipe{"tile.make_view"};
    recipe.types = {s.getChecked<tile::ViewType>(
        ArrayRef(unknown), getElement(s, base).type, ArrayRef(staticStrides))};
    recipe.setOperandGroups({base.value, start, sizes, steps});
    return s.publish(Term(s.createValue(recipe), base.isUnsigned));
  });
}

Value Builder::workspace(DType type, const std::vector<int64_t> &extents,
                         Location at) {
  return state->run(at, [&](State &s) {
    SmallVector<int64_t> strides(extents.size());
    // Unsigned, so that a product which the verifier will refuse can wrap.
    uint64_t elements = 1;
    for (auto [stride, extent] :
         zip(reverse(strides), llvm::reverse(extents))) {
      stride = static_cast<int64_t>(elements);
      elements *= extent;
    }
    auto view = s.getChecked<tile::ViewType>(
        ArrayRef(extents), s.translate(type).type, ArrayRef(strides));
    return s.publishEverywhere(
        {s.createFirst({"tile.workspace", {}, {view}}), type.isUnsigned});
  });
}

//===----------------------------------------------------------------------===//
// Accesses to a window
//===----------------------------------------------------------------------===//

Value Builder::load(const Value &view, const Operands &offsets,
                    const Shape &shape, const LoadOptions &options,
                    Location at) {
  return state->run(at, [&](State &s) {
    Term source = resolveView(s, view);
    Element element = getElement(s, source);
    Recipe recipe{"tile.load",
                  {source.value},
                  {getTileType(toExtents(s, shape), element.type)},
                  {s.attribute("order_class", options.orderClass)}};
    recipe.operands.append(toIndices(s, offsets, "an offset"));
    if (options.fill)
      recipe.attributes.push_back(s.attribute(
          "fill", getNumber(s, s.resolve(*options.fill), element, "the fill")));
    return s.publish(Term(s.createValue(recipe), element.isUnsigned));
  });
}

void Builder::store(const Value &view, const Operands &offsets,
                    const Operand &tile, const StoreOptions &options,
                    Location at) {
  state->run(at, [&](State &s) {
    Term target = resolveView(s, view);
    Term stored = widen(s, s.resolve(tile), getElement(s, target), "the store");
    Recipe recipe{"tile.store",
                  {toTile(s, stored), target.value},
                  {},
                  {s.attribute("order_class", options.orderClass)}};
    recipe.operands.append(toIndices(s, offsets, "an offset"));
    s.create(recipe);
  });
}

//===----------------------------------------------------------------------===//
// Accesses by index
//===----------------------------------------------------------------------===//

namespace {
/// The operands of such an access, all broadcast to one shape.
struct IndexedAccess {
  IndexedAccess(State &s, StringRef role, const Value &viewValue,
                const Operands &indexOperands,
                const std::optional<Operand> &maskOperand,
                const Operands &data) {
    Term target = resolveView(s, viewValue);
    view = target.value;
    element = getElement(s, target);
    Terms places = s.resolve(indexOperands), values = s.resolve(data);
    Terms masks = s.resolve(maskOperand ? Operands{*maskOperand} : Operands());
    Extents extents = joinExtents(
        s, llvm::to_vector(llvm::concat<Term>(places, values, masks)), role);
    type = getTileType(extents, element.type);

    for (Term &place : places) {
      // The operations take indices as signed.
      if (getElement(s, place).extendsWithZeros())
        place = convert(s, materialize(s, place), {s.ir.getIndexType()});
      indices.push_back(toTile(s, place, extents));
    }
    for (const Term &value : values)
      tiles.push_back(toTile(s, widen(s, value, element, role), extents));
    for (const Term &truth : masks)
      mask.push_back(
          toTile(s, widen(s, truth, {s.ir.getI1Type()}, "the mask"), extents));
  }

  mlir::Value view;
  Element element;
  Type type;
  SmallVector<mlir::Value> indices, mask, tiles;
};
} // namespace

Value Builder::gather(const Value &view, const Operands &indices,
                      const GatherOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    IndexedAccess access(s, "the gather", view, indices, options.mask,
                         options.other ? Operands{*options.other} : Operands());
    Recipe recipe{"tile.gather",
                  {},
                  {access.type},
                  {s.attribute("order_class", options.orderClass)}};
    recipe.setOperandGroups(
        {access.view, access.indices, access.mask, access.tiles});
    return s.publish(Term(s.createValue(recipe), access.element.isUnsigned));
  });
}

void Builder::scatter(const Value &view, const Operands &indices,
                      const Operand &tile, const ScatterOptions &options,
                      Location at) {
  state->run(at, [&](State &s) {
    IndexedAccess access(s, "the scatter", view, indices, options.mask, {tile});
    Recipe recipe{"tile.scatter",
                  {},
                  {},
                  {s.attribute("order_class", options.orderClass)}};
    recipe.setOperandGroups(
        {access.tiles, access.view, access.indices, access.mask});
    s.create(recipe);
  });
}

static Recipe startAtomic(State &s, StringRef name, const IndexedAccess &access,
                          const AtomicOptions &options) {
  // Both pairs of enumerations are in one order; the verifier checks the range.
  return {name,
          {},
          {access.type},
          {s.attribute("order", static_cast<int32_t>(options.order)),
           s.attribute("scope", static_cast<int32_t>(options.scope)),
           s.attribute("order_class", options.orderClass)}};
}

static tile::AtomicKind translate(State &s, Atomic kind, bool isUnsigned) {
  using enum tile::AtomicKind;
  const std::array kinds = {
      Add,     isUnsigned ? UMin : Min, isUnsigned ? UMax : Max, And, Or, Xor,
      Exchange};
  if (size_t(kind) >= kinds.size())
    s.fail(Twine(unsigned(kind)) + " is not an Atomic");
  return kinds[size_t(kind)];
}

Value Builder::atomic(Atomic kind, const Value &view, const Operands &indices,
                      const Operand &tile, const AtomicOptions &options,
                      Location at) {
  return state->run(at, [&](State &s) {
    IndexedAccess access(s, "the atomic", view, indices, options.mask, {tile});
    bool isUnsigned = access.element.isUnsigned;
    Recipe recipe = startAtomic(s, "tile.atomic_rmw", access, options);
    recipe.attributes.push_back(s.attribute(
        "kind", static_cast<int32_t>(translate(s, kind, isUnsigned))));
    recipe.setOperandGroups(
        {access.tiles, access.view, access.indices, access.mask});
    return s.publish(Term(s.createValue(recipe), isUnsigned));
  });
}

Value Builder::compareAndSwap(const Value &view, const Operands &indices,
                              const Operand &expected, const Operand &tile,
                              const AtomicOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    IndexedAccess access(s, "the atomic", view, indices, options.mask,
                         {expected, tile});
    Recipe recipe = startAtomic(s, "tile.atomic_cas", access, options);
    recipe.setOperandGroups({access.tiles[0], access.tiles[1], access.view,
                             access.indices, access.mask});
    return s.publish(Term(s.createValue(recipe), access.element.isUnsigned));
  });
}

} // namespace tilejit::lang
