//===- Combining.cpp - Reductions, scans and inline PTX -------------------===//

#include "Operators.h"
#include "Typing.h"

using namespace mlir;

namespace tilejit::lang {

using ScalarStep = function_ref<Terms(ArrayRef<Term>)>;

static void buildScalarRegion(State &s, Region &region, StringRef role,
                              ArrayRef<Element> from, ArrayRef<Element> to,
                              ScalarStep step) {
  Block &block = region.emplaceBlock();
  Terms arguments;
  for (Element element : from)
    arguments.emplace_back(block.addArgument(element.type, s.loc),
                           element.isUnsigned);
  s.within(region, [&] {
    Terms results = step(arguments);
    if (results.size() != to.size())
      s.fail("the " + role + " must return " + Twine(to.size()) +
             " values, not " + Twine(results.size()));
    Recipe yield{"tile.yield"};
    for (auto [result, element] : zip(results, to))
      yield.operands.push_back(
          coerce(s, result, element, {}, "a result of the " + role).value);
    s.create(yield);
  });
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

namespace {
struct Combination {
  Terms inputs;
  int axis;
  Terms identities;
  ScalarStep combine;
};
} // namespace

/// Completes `recipe`, which names a reduction or a scan.
static Terms createCombining(State &s, Recipe recipe,
                             const Combination &parts) {
  if (parts.inputs.empty() || parts.identities.size() != parts.inputs.size())
    s.fail("expected one or more tiles and an identity for each, not " +
           Twine(parts.inputs.size()) + " and " +
           Twine(parts.identities.size()));
  Extents from = joinExtents(s, parts.inputs, "the combination"), to = from;
  int32_t axis = checkAxis(s, parts.axis, from.size());
  if (recipe.name == "tile.reduce")
    to.erase(to.begin() + axis);

  SmallVector<Element> side;
  SmallVector<Attribute> identities;
  for (auto [input, identity] : zip(parts.inputs, parts.identities)) {
    Element element = side.emplace_back(getElement(s, input));
    recipe.operands.push_back(toTile(s, input, from));
    recipe.types.push_back(getTileType(to, element.type));
    identities.push_back(getNumber(s, identity, element, "an identity"));
  }
  recipe.attributes.append(
      {s.attribute("axis", axis),
       s.attribute("identities", s.ir.getArrayAttr(identities))});

  SmallVector<Element> bothSides = side;
  bothSides.append(side);
  Region combiner;
  buildScalarRegion(s, combiner, "combiner", bothSides, side, parts.combine);
  recipe.regions = {&combiner};
  Terms results;
  for (auto [result, element] : zip(s.create(recipe)->getResults(), side))
    results.emplace_back(result, element.isUnsigned);
  return results;
}

static Values createReduce(State &s, const Combination &parts,
                           const ReduceOptions &options) {
  Terms results = createCombining(s, {"tile.reduce"}, parts);
  if (options.keepAxis) {
    Extents kept = getExtents(results.front());
    kept.insert(kept.begin() + checkAxis(s, parts.axis, kept.size() + 1),
                ExtentAttr::get(&s.context, 1));
    for (Term &result : results)
      result.value =
          s.createValue({"tile.reshape",
                         {result.value},
                         {getTileType(kept, getElement(s, result).type)}});
  }
  return s.publish(results);
}

static Values createScan(State &s, const Combination &parts,
                         const ScanOptions &options) {
  Recipe recipe{"tile.scan"};
  if (options.reverse)
    recipe.attributes.push_back(s.attribute("reverse", s.ir.getUnitAttr()));
  return s.publish(createCombining(s, recipe, parts));
}

/// The literal that leaves every operand of `op` as it is, -0.0 included.
static Term getIdentity(State &s, Op op, Element element) {
  using Limits = std::numeric_limits<double>;
  if (element.isOnlyAFormat())
    s.fail(describe(element) + " has no arithmetic; convert with .to()");
  bool isFloat = element.isFloat(), zeros = element.extendsWithZeros();
  unsigned width = element.getWidth();
  switch (op) {
  case Op::Add:
    return isFloat ? Term(-0.0) : Term::integer(0);
  case Op::Multiply:
    return Term::integer(1);
  case Op::BitOr:
  case Op::BitXor:
    return Term::integer(0);
  case Op::BitAnd:
    return Term(APSInt(APInt::getAllOnes(width), zeros && !isFloat));
  case Op::Minimum:
  case Op::MinNumber:
    if (!isFloat)
      return Term(APSInt::getMaxValue(width, zeros));
    return Term(op == Op::Minimum ? Limits::infinity() : Limits::quiet_NaN());
  case Op::Maximum:
  case Op::MaxNumber:
    if (!isFloat)
      return Term(APSInt::getMinValue(width, zeros));
    return Term(op == Op::Maximum ? -Limits::infinity() : Limits::quiet_NaN());
  default:
    s.fail("cannot combine with " + describe(s, op) +
           "; name a sum, product, minimum, maximum or bitwise operation, or "
           "give identities and a combiner");
  }
}

Value Builder::reduce(Op op, const Value &tile, int axis,
                      const ReduceOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    Term input = s.resolve(tile);
    auto combine = [&](ArrayRef<Term> pair) {
      return Terms{compute(s, op, pair)};
    };
    return createReduce(
        s, {{input}, axis, {getIdentity(s, op, getElement(s, input))}, combine},
        options)[0];
  });
}

Value Builder::scan(Op op, const Value &tile, int axis,
                    const ScanOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    Term input = s.resolve(tile);
    auto combine = [&](ArrayRef<Term> pair) {
      return Terms{compute(s, op, pair)};
    };
    return createScan(
        s, {{input}, axis, {getIdentity(s, op, getElement(s, input))}, combine},
        options)[0];
  });
}

Values Builder::reduce(const Operands &tiles, int axis,
                       const Operands &identities, const Body &combiner,
                       const ReduceOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    auto combine = [&](ArrayRef<Term> all) {
      return s.call(combiner, "combiner", all);
    };
    return createReduce(
        s, {s.resolve(tiles), axis, s.resolve(identities), combine}, options);
  });
}

Values Builder::scan(const Operands &tiles, int axis,
                     const Operands &identities, const Body &combiner,
                     const ScanOptions &options, Location at) {
  return state->run(at, [&](State &s) {
    auto combine = [&](ArrayRef<Term> all) {
      return s.call(combiner, "combiner", all);
    };
    return createScan(
        s, {s.resolve(tiles), axis, s.resolve(identities), combine}, options);
  });
}

//===----------------------------------------------------------------------===//
// Inline PTX
//===----------------------------------------------------------------------===//

Values Builder::inlinePtx(std::string_view text, const Operands &inputs,
                          const std::vector<DType> &results,
                          const Body &reference, Location at) {
  return state->run(at, [&](State &s) {
    Terms terms = s.resolve(inputs);
    Extents extents = joinExtents(s, terms, "the inline PTX");
    Region region;
    Recipe recipe{"tile.inline_ptx",
                  {},
                  {},
                  {s.attribute("text", s.ir.getStringAttr(text))},
                  {&region}};
    SmallVector<Element> from, to;
    for (const Term &term : terms) {
      from.push_back(getElement(s, term));
      recipe.operands.push_back(toTile(s, term, extents));
    }
    for (DType type : results) {
      to.push_back(s.translate(type));
      recipe.types.push_back(getTileType(extents, to.back().type));
    }
    if (State::isGiven(reference))
      buildScalarRegion(s, region, "reference", from, to,
                        [&](ArrayRef<Term> all) {
                          return s.call(reference, "reference", all);
                        });

    Values made;
    for (auto [result, element] : zip(s.create(recipe)->getResults(), to))
      made.push_back(s.publish(Term(result, element.isUnsigned)));
    return made;
  });
}

} // namespace tilejit::lang
