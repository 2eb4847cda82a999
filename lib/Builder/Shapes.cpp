//===- Shapes.cpp - Indices that may be the extents of tiles --------------===//

#include "Shapes.h"

#include "Typing.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace tilejit::lang {

/// Keeps repeated squaring from taking all memory.
constexpr size_t maxNames = 64;

static ExtentAttr makeExtent(MLIRContext *context,
                             std::optional<int64_t> numerator,
                             std::optional<int64_t> denominator,
                             ArrayRef<StringAttr> names) {
  if (numerator.value_or(0) <= 0 || !denominator || names.size() > maxNames ||
      (names.empty() && *numerator % *denominator != 0))
    return nullptr;
  return ExtentAttr::get(context, *numerator, *denominator, names);
}

static ExtentAttr scale(ExtentAttr extent, int64_t factor, int64_t divisor,
                        ArrayRef<StringAttr> names) {
  return makeExtent(extent.getContext(),
                    llvm::checkedMul(extent.getNumerator(), factor),
                    llvm::checkedMul(extent.getDenominator(), divisor), names);
}

ExtentAttr scaleExtent(ExtentAttr extent, int64_t factor, int64_t divisor) {
  return scale(extent, factor, divisor, extent.getNames());
}

static ExtentAttr multiplyExtents(ExtentAttr lhs, ExtentAttr rhs) {
  SmallVector<StringAttr> names(lhs.getNames());
  llvm::append_range(names, rhs.getNames());
  return scale(lhs, rhs.getNumerator(), rhs.getDenominator(), names);
}

static ExtentAttr divideExtents(ExtentAttr lhs, ExtentAttr rhs) {
  SmallVector<StringAttr> names(lhs.getNames());
  for (StringAttr name : rhs.getNames()) {
    auto *found = llvm::find(names, name);
    if (found == names.end())
      return nullptr;
    names.erase(found);
  }
  return scale(lhs, rhs.getDenominator(), rhs.getNumerator(), names);
}

static ExtentAttr addSigned(ExtentAttr lhs, ExtentAttr rhs, int64_t sign) {
  auto right =
      llvm::checkedMul(sign * rhs.getNumerator(), lhs.getDenominator());
  if (lhs.getNames() != rhs.getNames() || !right)
    return nullptr;
  return makeExtent(
      lhs.getContext(),
      llvm::checkedMulAdd(lhs.getNumerator(), rhs.getDenominator(), *right),
      llvm::checkedMul(lhs.getDenominator(), rhs.getDenominator()),
      lhs.getNames());
}

ExtentAttr addExtents(ExtentAttr lhs, ExtentAttr rhs) {
  return addSigned(lhs, rhs, 1);
}

static std::optional<Symbolic> getSymbolic(State &state, const Term &term) {
  if (int64_t number = term.getInteger().value_or(0); number > 0)
    return Symbolic{ExtentAttr::get(&state.context, number)};
  return term.symbolic;
}

std::optional<Symbolic> combineSymbolic(State &state, Op op, const Term &lhs,
                                        const Term &rhs) {
  std::optional<Symbolic> left = getSymbolic(state, lhs);
  std::optional<Symbolic> right = getSymbolic(state, rhs);
  if (!left || !right)
    return std::nullopt;
  Symbolic result;
  if (op == Op::Multiply)
    result.extent = multiplyExtents(left->extent, right->extent);
  else if (op == Op::Quotient || op == Op::FloorDivide || op == Op::CeilDivide)
    result.extent = divideExtents(left->extent, right->extent);
  else if (op == Op::Add || op == Op::Subtract)
    result.extent =
        addSigned(left->extent, right->extent, op == Op::Add ? 1 : -1);
  if (!result.extent)
    return std::nullopt;

  llvm::SmallSetVector<ExtentAttr, 2> quotients;
  for (const Symbolic &side : {*left, *right}) {
    quotients.insert_range(side.quotients);
    if (side.extent.getDenominator() != 1)
      quotients.insert(side.extent);
  }
  result.quotients.assign(quotients.begin(), quotients.end());
  return result;
}

void requireWhole(State &state, ExtentAttr extent) {
  // Binding the constants checks the extents of all tiles, also of unused ones.
  if (extent.getDenominator() != 1)
    state.createFirst({"tile.iota",
                       {},
                       {getTileType(extent, state.ir.getIndexType())},
                       {state.attribute("axis", 0)}});
}

ExtentAttr toExtent(State &state, const Term &term) {
  std::optional<Symbolic> symbolic = getSymbolic(state, term);
  if (!symbolic)
    state.fail("an extent of a tile must be a positive integer, a named "
               "constant, or a product or exact quotient of those, not " +
               describe(term) +
               (term.isLiteral() ? "" : " that is computed otherwise"));
  // `N / 2 * 2` is `N` only if `N / 2` is whole.
  for (ExtentAttr quotient : symbolic->quotients)
    requireWhole(state, quotient);
  return symbolic->extent;
}

Extents toExtents(State &state, const Shape &shape) {
  Extents extents;
  for (const Term &term : state.resolve(shape))
    extents.push_back(toExtent(state, term));
  return extents;
}

Term fromExtent(State &state, ExtentAttr extent) {
  Type index = state.ir.getIndexType();
  auto number = [&](int64_t n) {
    return materialize(state, Term::integer(n)).value;
  };
  mlir::Value value;
  if (extent.isNumber() || extent.getNumerator() != 1)
    value = number(extent.getNumerator());
  for (StringAttr name : extent.getNames()) {
    mlir::Value factor = state.createFirst(
        {"tile.constant", {}, {index}, {state.attribute("name", name)}});
    value = value ? state.createValue({"arith.muli", {value, factor}, {index}})
                  : factor;
  }
  if (extent.getDenominator() != 1)
    value = state.createValue(
        {"arith.divsi", {value, number(extent.getDenominator())}, {index}});
  Term term(value);
  term.symbolic = Symbolic{extent};
  return term;
}

} // namespace tilejit::lang
