//===- Typing.cpp - How operands get their types and shapes ---------------===//

#include "Typing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace mlir;

namespace tilejit::lang {

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

std::string describe(Element element) {
  std::string name;
  llvm::raw_string_ostream(name) << element.type;
  if (element.isUnsigned)
    name[0] = 'u';
  return name;
}

std::string describe(ArrayRef<ExtentAttr> extents) {
  auto names =
      llvm::map_to_vector(extents, [](ExtentAttr e) { return e.str(); });
  return "[" + llvm::join(names, ", ") + "]";
}

std::string describe(Type type, bool isUnsigned) {
  std::string element = describe(Element{getElementType(type), isUnsigned});
  if (auto view = dyn_cast<tile::ViewType>(type))
    return "a view of " + element + " with rank " +
           std::to_string(view.getRank());
  if (isa<tile::PointerType>(type))
    return "a pointer to " + element;
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return element + describe(tile::getExtents(tensor));
  return element;
}

std::string describe(const Term &term) {
  if (!term.isLiteral())
    return describe(term.value.getType(), term.isUnsigned);
  if (const auto *truth = std::get_if<bool>(&term.literal))
    return *truth ? "the literal true" : "the literal false";
  if (const auto *integer = std::get_if<APSInt>(&term.literal))
    return "the literal " + llvm::toString(*integer, 10);
  std::array<char, 32> digits{};
  std::to_chars(digits.begin(), digits.end() - 1,
                std::get<double>(term.literal));
  StringRef text = digits.data();
  bool looksWhole = text.find_first_of(".en") == StringRef::npos;
  return ("the literal " + text + (looksWhole ? ".0" : "")).str();
}

Type getElementType(Type type) {
  if (auto view = dyn_cast<tile::ViewType>(type))
    return view.getElementType();
  if (auto pointer = dyn_cast<tile::PointerType>(type))
    return pointer.getElementType();
  return getElementTypeOrSelf(type);
}

Element getElement(State &state, const Term &term) {
  if (!term.isLiteral())
    return {getElementType(term.value.getType()), term.isUnsigned};
  if (std::holds_alternative<bool>(term.literal))
    return {state.ir.getI1Type()};
  if (!std::holds_alternative<double>(term.literal))
    return {state.ir.getIndexType()};
  // Among f64, a literal that was rounded to f32 would widen unnoticed.
  bool hasF64 = llvm::any_of(state.kernel.getArgumentTypes(), [](Type type) {
    return getElementType(type).isF64();
  });
  return {hasF64 ? Type(state.ir.getF64Type()) : state.ir.getF32Type()};
}

static RankedTensorType getTileTypeOrNull(const Term &term) {
  return term.value ? dyn_cast<RankedTensorType>(term.value.getType())
                    : nullptr;
}

Extents getExtents(const Term &term) {
  RankedTensorType tensor = getTileTypeOrNull(term);
  return tensor ? Extents(tile::getExtents(tensor)) : Extents();
}

RankedTensorType getTileType(ArrayRef<ExtentAttr> extents, Type element) {
  auto sizes = llvm::map_to_vector(extents, [](ExtentAttr extent) {
    return extent.isNumber() ? extent.getNumerator() : ShapedType::kDynamic;
  });
  Attribute names;
  if (ShapedType::isDynamicShape(sizes))
    names = tile::ShapeAttr::get(element.getContext(), extents);
  return RankedTensorType::get(sizes, element, names);
}

Type withElement(mlir::Value like, Type element) {
  auto tensor = dyn_cast<RankedTensorType>(like.getType());
  return tensor ? getTileType(tile::getExtents(tensor), element) : element;
}

int32_t checkAxis(State &state, int axis, size_t rank) {
  int count = static_cast<int>(rank);
  if (axis < -count || axis >= count)
    state.fail("there is no axis " + Twine(axis) + " in a value of rank " +
               Twine(rank));
  return axis < 0 ? axis + count : axis;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

static const llvm::fltSemantics &getSemantics(Element element) {
  return cast<FloatType>(element.type).getFloatSemantics();
}

/// Whether `to` has every value of `from`.
static bool holds(Element to, Element from) {
  if (to == from)
    return true;
  if (!to.isFloat()) {
    if (from.isFloat() || to.isBool())
      return false;
    if (from.extendsWithZeros())
      return to.getWidth() > from.getWidth();
    return !to.isUnsigned && to.getWidth() >= from.getWidth();
  }
  // Narrow floats lack infinities, NaNs or signs.
  if (to.getWidth() < 16)
    return false;
  const llvm::fltSemantics &wide = getSemantics(to);
  auto digits = [](auto &s) { return int(APFloat::semanticsPrecision(s)); };
  if (!from.isFloat())
    return int(from.getWidth() - !from.extendsWithZeros()) <= digits(wide);
  const llvm::fltSemantics &narrow = getSemantics(from);
  auto finest = [&](auto &s) {
    return APFloat::semanticsMinExponent(s) - digits(s);
  };
  return digits(narrow) <= digits(wide) && finest(narrow) >= finest(wide) &&
         APFloat::semanticsMaxExponent(narrow) <=
             APFloat::semanticsMaxExponent(wide);
}

/// Like a literal, a named constant takes any integer type that it fits.
static tile::ConstantOp getNamedConstant(const Term &term) {
  return term.value && term.symbolic
             ? term.value.getDefiningOp<tile::ConstantOp>()
             : nullptr;
}

static bool takesNamedConstants(Element element) {
  return !element.isFloat() && element.getWidth() >= 8;
}

Element joinElements(State &state, ArrayRef<Term> terms, const Twine &role) {
  SmallVector<Element, 3> typed;
  for (const Term &term : terms)
    if (!term.isLiteral() && !getNamedConstant(term))
      typed.push_back(getElement(state, term));
  if (llvm::none_of(typed, takesNamedConstants) &&
      llvm::any_of(terms, getNamedConstant))
    typed.push_back({state.ir.getIndexType()});

  // An i1 is too narrow to lend its type to a number.
  if (llvm::all_of(typed, [](Element e) { return e.isBool(); })) {
    // The alternatives of a literal are in the order of their generality, and
    // the literal of a value is the first.
    return getElement(state, *llvm::max_element(terms, [](auto &a, auto &b) {
                        return a.literal.index() < b.literal.index();
                      }));
  }
  // An index and an i64 hold each other, and meet as an index.
  if (Element index{state.ir.getIndexType()}; llvm::is_contained(typed, index))
    llvm::replace(typed, Element{state.ir.getI64Type()}, index);
  for (Element candidate : typed)
    if (llvm::all_of(typed, [&](Element e) { return holds(candidate, e); }))
      return candidate;
  auto names =
      llvm::map_to_vector(typed, [](Element e) { return describe(e); });
  state.fail(role + " mixes " + llvm::join(names, " and ") +
             ", and none holds all values of the others; convert with .to()");
}

static std::optional<APFloat> toFloat(const Term::Literal &literal,
                                      Element element) {
  APFloat number(0.0);
  bool mustBeExact = element.getWidth() < 16;
  if (const auto *real = std::get_if<double>(&literal)) {
    number = APFloat(*real);
  } else {
    mustBeExact = true;
    const auto *integer = std::get_if<APSInt>(&literal);
    APSInt whole = integer ? *integer : APSInt::get(std::get<bool>(literal));
    if (number.convertFromAPInt(whole, whole.isSigned(),
                                APFloat::rmNearestTiesToEven) != APFloat::opOK)
      return std::nullopt;
  }

  const llvm::fltSemantics &format = getSemantics(element);
  if ((number.isNegative() && !APFloat::semanticsHasSignedRepr(format)) ||
      (number.isZero() && !APFloat::semanticsHasZero(format)) ||
      (number.isInfinity() && !APFloat::semanticsHasInf(format)) ||
      (number.isNaN() && !APFloat::semanticsHasNaN(format)))
    return std::nullopt;
  if (number.isNaN())
    return APFloat::getQNaN(format);
  APFloat::fltCategory category = number.getCategory();
  bool isRounded = false;
  number.convert(format, APFloat::rmNearestTiesToEven, &isRounded);
  if (number.getCategory() != category || (isRounded && mustBeExact))
    return std::nullopt;
  return number;
}

TypedAttr getNumber(State &state, const Term &literal, Element element,
                    const Twine &role) {
  if (!literal.isLiteral())
    state.fail(role + " must be a literal, not " + describe(literal));
  auto refuse = [&](const Twine &why) {
    state.fail(role + " has " + describe(literal) + ", which " + why);
  };
  std::string name = describe(element);
  if (element.isFloat()) {
    std::optional<APFloat> number = toFloat(literal.literal, element);
    if (!number)
      refuse(name + " cannot hold");
    return FloatAttr::get(element.type, *number);
  }
  if (std::holds_alternative<double>(literal.literal))
    refuse("is not an integer of " + name +
           "; convert the other operand with .to()");

  const auto *integer = std::get_if<APSInt>(&literal.literal);
  APSInt number =
      integer ? *integer : APSInt::get(std::get<bool>(literal.literal));
  unsigned width = element.getWidth();
  APSInt low = APSInt::getMinValue(width, element.extendsWithZeros());
  APSInt high = APSInt::getMaxValue(width, element.extendsWithZeros());
  if (APSInt::compareValues(number, low) < 0 ||
      APSInt::compareValues(number, high) > 0)
    refuse("is outside the range of " + name + ", " + llvm::toString(low, 10) +
           " to " + llvm::toString(high, 10));
  return IntegerAttr::get(element.type, number.trunc(width));
}

Term widen(State &state, const Term &term, Element element, const Twine &role) {
  if (term.isLiteral()) {
    TypedAttr number = getNumber(state, term, element, role);
    return {state.createValue({"arith.constant",
                               {},
                               {element.type},
                               {state.attribute("value", number)}}),
            element.isUnsigned};
  }
  Element from = getElement(state, term);
  if (from == element)
    return term;
  if (auto named = getNamedConstant(term);
      named && takesNamedConstants(element))
    return {state.createFirst({"tile.constant",
                               {},
                               {element.type},
                               {state.attribute("name", named.getNameAttr())}}),
            element.isUnsigned};
  if (!holds(element, from))
    state.fail(role + " needs " + describe(element) + ", but has " +
               describe(term) +
               "; convert with .to(), which may round or wrap");
  return convert(state, term, element);
}

Term materialize(State &state, const Term &term) {
  return widen(state, term, getElement(state, term), "the call");
}

static Term castWith(State &state, StringRef name, const Term &term, Element to,
                     ArrayRef<NamedAttribute> attributes = {}) {
  return {state.createValue({name,
                             {term.value},
                             {withElement(term.value, to.type)},
                             llvm::to_vector<2>(attributes)}),
          to.isUnsigned};
}

static Term convertFloats(State &state, const Term &term, Element from,
                          Element to, Rounding rounding) {
  // Going through f32 is exact for all but f64, so there is one rounding.
  Element single{state.ir.getF32Type()};
  bool widens = holds(to, from);
  bool narrows = from.getWidth() > to.getWidth() && from.getWidth() >= 16;
  bool hasTF32 = from.type.isTF32() || to.type.isTF32();
  if (from != single && to != single && holds(single, from) &&
      (hasTF32 || !(widens || narrows)))
    return convert(state, convert(state, term, single), to, rounding);
  if (widens)
    return castWith(state, "arith.extf", term, to);
  if (rounding == Rounding::NearestEven)
    return castWith(state, "arith.truncf", term, to);

  using enum arith::RoundingMode;
  arith::RoundingMode mode = rounding == Rounding::Down ? downward
                             : rounding == Rounding::Up ? upward
                                                        : toward_zero;
  return castWith(state, "arith.truncf", term, to,
                  state.attribute("roundingmode", arith::RoundingModeAttr::get(
                                                      &state.context, mode)));
}

Term convert(State &state, const Term &term, Element to, Rounding rounding) {
  Element from = getElement(state, term);
  if (rounding > Rounding::Up)
    state.fail(Twine(unsigned(rounding)) + " is not a Rounding");
  if (rounding != Rounding::NearestEven && !(from.isFloat() && to.isFloat()))
    state.fail("only a conversion between floats takes a rounding, not one "
               "from " +
               describe(from) + " to " + describe(to));
  if (from == to)
    return term;
  if (from.type == to.type)
    return {term.value, to.isUnsigned};
  if (from.isFloat() && to.isFloat())
    return convertFloats(state, term, from, to, rounding);

  auto through = [&](Type type, bool isUnsigned) {
    return convert(state, convert(state, term, {type, isUnsigned}), to);
  };
  Type f32 = state.ir.getF32Type(), i8 = state.ir.getI8Type();
  bool areIntegers = from.type.isInteger() && to.type.isInteger();
  if (from.isOnlyAFormat() && (!areIntegers || to.isBool()))
    return through(from.isFloat() ? f32 : i8, /*isUnsigned=*/false);
  if (to.isBool()) {
    Term zero = coerce(state, Term::integer(0), from, getExtents(term), "zero");
    Attribute differs = from.isFloat()
                            ? Attribute(arith::CmpFPredicateAttr::get(
                                  &state.context, arith::CmpFPredicate::UNE))
                            : arith::CmpIPredicateAttr::get(
                                  &state.context, arith::CmpIPredicate::ne);
    return state.createValue({from.isFloat() ? "arith.cmpf" : "arith.cmpi",
                              {term.value, zero.value},
                              {withElement(term.value, to.type)},
                              {state.attribute("predicate", differs)}});
  }
  if (to.isOnlyAFormat() && !areIntegers) {
    if (to.isFloat() && !holds({f32}, from))
      state.fail("converting " + describe(from) + " to " + describe(to) +
                 " would round twice; convert to f32 first");
    return through(to.isFloat() ? f32 : i8, /*isUnsigned=*/false);
  }

  bool zeros = from.extendsWithZeros();
  if (from.type.isIndex() || to.type.isIndex()) {
    if (from.isFloat() || to.isFloat())
      return through(state.ir.getI64Type(), /*isUnsigned=*/false);
    return castWith(state, zeros ? "arith.index_castui" : "arith.index_cast",
                    term, to);
  }
  if (from.isFloat())
    return castWith(state, to.isUnsigned ? "arith.fptoui" : "arith.fptosi",
                    term, to);
  if (to.isFloat())
    return castWith(state, zeros ? "arith.uitofp" : "arith.sitofp", term, to);
  if (to.getWidth() < from.getWidth())
    return castWith(state, "arith.trunci", term, to);
  return castWith(state, zeros ? "arith.extui" : "arith.extsi", term, to);
}

mlir::Value toIndex(State &state, const Term &term, const Twine &role) {
  if (getTileTypeOrNull(term))
    state.fail(role + " must be a scalar integer, not " + describe(term));
  return widen(state, term, {state.ir.getIndexType()}, role).value;
}

SmallVector<mlir::Value> toIndices(State &state, const Operands &operands,
                                   const Twine &role) {
  SmallVector<mlir::Value> indices;
  for (const Term &term : state.resolve(operands))
    indices.push_back(toIndex(state, term, role));
  return indices;
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

Extents joinExtents(State &state, ArrayRef<Term> terms, const Twine &role) {
  ExtentAttr one = ExtentAttr::get(&state.context, 1);
  Extents joined;
  for (const Term &term : terms) {
    Extents extents = getExtents(term), before = joined;
    if (extents.size() > joined.size())
      joined.insert(joined.begin(), extents.size() - joined.size(), one);
    for (auto [all, own] : zip(reverse(joined), reverse(extents))) {
      if (all != own && all != one && own != one)
        state.fail(role + " cannot broadcast " + describe(before) + " and " +
                   describe(extents) +
                   " together; counted from the last, "
                   "axes must be equal or 1");
      if (all == one)
        all = own;
    }
  }
  return joined;
}

mlir::Value toTile(State &state, const Term &term,
                   ArrayRef<ExtentAttr> extents) {
  mlir::Value value = materialize(state, term).value;
  Type type = getTileType(extents, getElementTypeOrSelf(value));
  if (value.getType() == type)
    return value;
  bool isTile = isa<RankedTensorType>(value.getType());
  return state.createValue(
      {isTile ? "tile.broadcast" : "tile.splat", {value}, {type}});
}

mlir::Value toTile(State &state, const Term &term) {
  return toTile(state, term, getExtents(term));
}

Term toScalarIfRankZero(State &state, Term term) {
  RankedTensorType tensor = getTileTypeOrNull(term);
  if (tensor && tensor.getRank() == 0)
    term.value = state.createValue(
        {"tile.item", {term.value}, {tensor.getElementType()}});
  return term;
}

Term coerce(State &state, const Term &term, Element element,
            ArrayRef<ExtentAttr> extents, const Twine &role) {
  Term wide = widen(state, term, element, role);
  Extents own = getExtents(wide);
  if (llvm::equal(own, extents))
    return wide;
  ExtentAttr one = ExtentAttr::get(&state.context, 1);
  bool stretches = own.size() <= extents.size();
  for (auto [from, to] : zip(reverse(own), reverse(extents)))
    stretches &= from == to || from == one;
  if (!stretches)
    state.fail(
        role + " needs " +
        (extents.empty() ? "a scalar" : "the shape " + describe(extents)) +
        ", but has " + describe(term));
  return {toTile(state, wide, extents), element.isUnsigned};
}

} // namespace tilejit::lang
