//===- Route.cpp - How a target computes a product ------------------------===//

#include "tile/Target/Route.h"

#include <algorithm>
#include <array>

namespace tilejit::target {

/// Up to this many multiplications, a tensor core would mostly multiply
/// padding.
static constexpr int64_t maxTinyVolume = 256;
/// A smaller product gains no time from an instruction that loses bits.
static constexpr int64_t minLossyVolume = 1 << 16;

std::string OperandFormat::describe() const {
  auto spell = [](const std::string &name) {
    return name.starts_with('f') ? std::string(spellForPTX(name)) : name;
  };
  if (!isScaled())
    return spell(type);
  return spell(type) + " with " + spell(scaleType) + " scales per " +
         std::to_string(scaleBlock);
}

/// The longest partial sum that is cheap. A lossy instruction stays accurate
/// over 128 elements, but a warp has to hold all operands of a sum at once.
static int64_t getMaxSumDepth(const MmaAtom &atom) {
  return atom.usesDescriptors() ? 128 : 32;
}

template <typename Predicate>
static const MmaAtom *findAtom(const Target &target, const Route &route,
                               const RouteRequest &request, Predicate suits) {
  const MmaAtom *best = nullptr;
  for (const MmaAtom &atom : getMmaAtoms())
    if (target.has(atom.feature) &&
        atom.takes(route.lhs.type, route.rhs.type, request.accType) &&
        (request.allowsTensorMemory || atom.family != MmaFamily::Tensor) &&
        suits(atom) &&
        (!best ||
         (atom.family == MmaFamily::Scalar && request.volume <= maxTinyVolume)))
      best = &atom;
  return best;
}

/// Looks for an instruction that takes the route's formats as they are.
static bool matchExactly(const Target &target, Route &route,
                         const RouteRequest &request) {
  route.atom = findAtom(target, route, request, [&](const MmaAtom &atom) {
    return std::ranges::all_of(std::array{&route.lhs, &route.rhs},
                               [&](const OperandFormat *side) {
                                 return side->scaleType == atom.scaleType &&
                                        side->scaleBlock == atom.scaleBlock;
                               });
  });
  if (route.atom && route.atom->losesBits && !request.allowsLostBits)
    route.sumDepth = getMaxSumDepth(*route.atom);
  return route.atom != nullptr;
}

/// Looks for one that leaves the scales, if any, to the threads.
static bool matchPartialSums(const Target &target, Route &route,
                             const RouteRequest &request) {
  if (!route.lhs.isScaled() && !route.rhs.isScaled())
    return matchExactly(target, route, request);
  int64_t depth = INT64_MAX;
  for (const OperandFormat *side : {&route.lhs, &route.rhs})
    if (side->isScaled())
      depth = std::min(depth, side->scaleBlock);
  route.atom = findAtom(target, route, request, [&](const MmaAtom &atom) {
    return atom.scaleBlock == 0 && atom.k <= depth &&
           (!atom.losesBits || request.volume >= minLossyVolume) &&
           atom.family != MmaFamily::Scalar &&
           (atom.family != MmaFamily::Tensor || request.depth == depth);
  });
  if (route.atom)
    route.sumDepth = std::min(depth, getMaxSumDepth(*route.atom));
  return route.atom != nullptr;
}

std::optional<Route> findRoute(const Target &target,
                               const RouteRequest &request) {
  Route route = {nullptr, request.lhs, request.rhs};
  if (matchExactly(target, route, request))
    return route;

  route.isEmulated = true;
  if (route.lhs.isScaled() != route.rhs.isScaled())
    route.lhs = route.rhs = route.lhs.isScaled() ? request.rhs : request.lhs;
  for (OperandFormat *side : {&route.lhs, &route.rhs})
    if (side->scaleType == "f8E4M3FN")
      *side = {"f16"};
  if (matchPartialSums(target, route, request))
    return route;

  // A block of e2m1 products has 13 bits, which even a lossy sum keeps.
  if (route.lhs.isScaled() && route.rhs.isScaled() &&
      route.lhs.type == "f4E2M1FN" && route.rhs.type == "f4E2M1FN") {
    route.lhs.type = route.rhs.type = "f8E4M3FN";
    if (matchPartialSums(target, route, request))
      return route;
  }
  route.lhs.type = route.rhs.type = request.accType == "i32" ? "i8" : "f16";
  if (matchPartialSums(target, route, request))
    return route;
  return std::nullopt;
}

const MmaAtom *findBundle(const MmaAtom &atom) {
  if (atom.family != MmaFamily::Warpgroup && atom.family != MmaFamily::Warp)
    return nullptr;
  for (const MmaAtom &bundle : getMmaAtoms())
    if (bundle.bundled > 1 &&
        bundle.takes(atom.operandTypes[0], atom.operandTypes[0], atom.accType))
      return &bundle;
  return nullptr;
}

std::string Route::describeEmulation(const RouteRequest &request) const {
  std::string text = "by " + std::string(atom->name);
  if (lhs.type != request.lhs.type || rhs.type != request.rhs.type) {
    bool foldsScales = lhs.scaleBlock != request.lhs.scaleBlock ||
                       rhs.scaleBlock != request.rhs.scaleBlock;
    text += (foldsScales ? " on operands scaled into "
                         : " on operands widened to ") +
            OperandFormat{lhs.type}.describe();
  }
  if (lhs.isScaled() || rhs.isScaled())
    text += ", with scales applied to each sum of " + std::to_string(sumDepth);
  return text;
}

} // namespace tilejit::target
