//===- Shuffle.cpp - Changing layouts within a warp -----------------------===//

#include "tile/Layout/Shuffle.h"

#include <algorithm>
#include <map>

namespace tilejit::layout {

using LaneSteps = std::array<Coord, Shuffle::numLaneBits>;

static LaneSteps getLaneSteps(const RegisterLayout &layout, size_t rank) {
  LaneSteps steps;
  for (int bit = 0; bit < Shuffle::numLaneBits; ++bit)
    steps[bit] = toCoord(layout.getLanes(), int64_t{1} << bit, rank);
  return steps;
}

/// The bit of `steps` that `others` lack, if there is exactly one.
static std::optional<int> findOwnBit(const LaneSteps &steps,
                                     const LaneSteps &others) {
  auto isOwn = [&](const Coord &step) {
    return std::ranges::find(others, step) == others.end();
  };
  if (std::ranges::count_if(steps, isOwn) != 1)
    return std::nullopt;
  return std::ranges::find_if(steps, isOwn) - steps.begin();
}

namespace {
/// A layout's registers, by their coordinates.
class Registers {
public:
  Registers(const RegisterLayout &layout, size_t rank) {
    for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg)
      indices[toCoord(layout.getRegisters(), reg, rank)] = reg;
  }

  /// The register at `coord` and the one a `step` further, if there are both.
  std::optional<std::array<int64_t, 2>> findPair(Coord coord,
                                                 const Coord &step) const {
    auto first = indices.find(coord);
    std::ranges::transform(coord, step, coord.begin(), std::plus());
    auto second = indices.find(coord);
    if (first == indices.end() || second == indices.end())
      return std::nullopt;
    return std::array{first->second, second->second};
  }

private:
  std::map<Coord, int64_t> indices;
};
} // namespace

std::optional<Shuffle> Shuffle::find(const RegisterLayout &from,
                                     const RegisterLayout &to, size_t rank) {
  if (from.getWarps() != to.getWarps() ||
      from.getNumRegisters() != to.getNumRegisters() ||
      std::ranges::any_of(from.getLanes(), &Digit::isReplicated) ||
      std::ranges::any_of(to.getLanes(), &Digit::isReplicated))
    return std::nullopt;
  LaneSteps before = getLaneSteps(from, rank), after = getLaneSteps(to, rank);
  std::optional<int> leaving = findOwnBit(before, after);
  std::optional<int> coming = findOwnBit(after, before);
  if (!leaving || !coming)
    return std::nullopt;

  Shuffle shuffle{.tradedBit = *coming};
  for (int bit = 0; bit < numLaneBits; ++bit)
    shuffle.sourceBits[bit] =
        bit == *coming
            ? *leaving
            : static_cast<int>(std::ranges::find(before, after[bit]) -
                               before.begin());
  Registers sources(from, rank), results(to, rank);
  for (int64_t reg = 0; reg < to.getNumRegisters(); ++reg) {
    Coord coord = toCoord(to.getRegisters(), reg, rank);
    auto source = sources.findPair(coord, after[*coming]);
    auto result = results.findPair(coord, before[*leaving]);
    if (source && result)
      shuffle.pairs.push_back({*source, *result});
  }
  if (2 * std::ssize(shuffle.pairs) != to.getNumRegisters())
    return std::nullopt;
  return shuffle;
}

} // namespace tilejit::layout
