//===- RegisterLayout.cpp - Tiles spread over threads ---------------------===//

#include "tile/Layout/RegisterLayout.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tilejit::layout {
namespace {

Digits join(Digits low, const Digits &high) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

int64_t getSmallestFactor(int64_t value) {
  int64_t factor = 2;
  while (value % factor != 0)
    ++factor;
  return factor;
}

/// Spreads `count` indices over the axes in `order`, filling each axis before
/// the next, and advances `reach`. Indices that are left over are replicas.
Digits spread(int64_t count, CoordRef shape, const std::vector<int> &order,
              Coord &reach) {
  Digits digits;
  for (int axis : order) {
    while (count > 1 && reach[axis] < shape[axis]) {
      int64_t factor = getSmallestFactor(count);
      digits.push_back({factor, axis, reach[axis]});
      reach[axis] *= factor;
      count /= factor;
    }
  }
  digits.push_back(Digit::replicated(count));
  return digits;
}

/// Moves each digit from its axis to `newAxis[axis]`, which may be no axis.
Digits renameAxes(Digits digits, const std::vector<int> &newAxis) {
  for (Digit &digit : digits) {
    if (digit.isReplicated())
      continue;
    digit.axis = newAxis[digit.axis];
    if (digit.isReplicated())
      digit.step = 0;
  }
  return digits;
}

/// Neighbouring axes of two shapes that have equally many elements, from the
/// fastest to the slowest. Axes of extent 1 belong to no group.
struct AxisGroup {
  std::vector<int> from, to;
};

std::vector<AxisGroup> groupAxes(CoordRef shape, CoordRef newShape) {
  std::vector<AxisGroup> groups;
  auto from = static_cast<int>(shape.size());
  auto to = static_cast<int>(newShape.size());
  int64_t count = 1, newCount = 1;
  while (from > 0 || to > 0) {
    bool takesOld = from > 0 && (count <= newCount || to == 0);
    int64_t extent = takesOld ? shape[--from] : newShape[--to];
    if (extent == 1)
      continue;
    if (count == newCount)
      groups.emplace_back();
    (takesOld ? groups.back().from : groups.back().to)
        .push_back(takesOld ? from : to);
    (takesOld ? count : newCount) *= extent;
  }
  return groups;
}

/// Appends `digit` as digits of `newShape`, cutting it where their axes meet.
bool reshapeDigit(Digit digit, const AxisGroup &group, CoordRef shape,
                  CoordRef newShape, Digits &result) {
  for (size_t i = 0; group.from[i] != digit.axis; ++i)
    digit.step *= shape[group.from[i]];
  for (int axis : group.to) {
    int64_t extent = newShape[axis];
    if (axis == group.to.back() || digit.step * digit.extent <= extent) {
      result.push_back({digit.extent, axis, digit.step});
      break;
    }
    if (digit.step < extent) {
      int64_t low = extent / digit.step;
      if (extent % digit.step != 0 || digit.extent % low != 0)
        return false;
      result.push_back({low, axis, digit.step});
      digit = {digit.extent / low, axis, extent};
    }
    if (digit.step % extent != 0)
      return false;
    digit.step /= extent;
  }
  return true;
}

} // namespace

RegisterLayout::RegisterLayout(const Digits &registers, const Digits &lanes,
                               const Digits &warps)
    : lanes(canonicalize(lanes)), warps(canonicalize(warps)) {
  // A thread gains nothing from holding an element twice.
  Digits distinct = registers;
  std::erase_if(distinct, [](const Digit &d) { return d.isReplicated(); });
  this->registers = canonicalize(distinct);
}

RegisterLayout RegisterLayout::coalesced(CoordRef shape, int contiguousAxis,
                                         int64_t vectorWidth,
                                         int64_t numWarps) {
  if (shape.empty())
    return {
        {}, {Digit::replicated(lanesPerWarp)}, {Digit::replicated(numWarps)}};
  std::vector<int> order = {contiguousAxis};
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis)
    if (axis != contiguousAxis)
      order.push_back(axis);

  Coord reach(shape.size(), 1);
  reach[contiguousAxis] = vectorWidth;
  Digits registers = {{vectorWidth, contiguousAxis, 1}};
  Digits lanes = spread(lanesPerWarp, shape, order, reach);
  Digits warps = spread(numWarps, shape, order, reach);
  for (int axis : order)
    registers.push_back(
        {divideCeil(shape[axis], reach[axis]), axis, reach[axis]});
  return {registers, lanes, warps};
}

std::optional<std::string> RegisterLayout::findError(CoordRef shape) const {
  if (countIndices(lanes) != lanesPerWarp)
    return "the lane digits count " + std::to_string(countIndices(lanes)) +
           " lanes, but a warp has " + std::to_string(lanesPerWarp);
  return findCoverageError(join(join(registers, lanes), warps), shape);
}

Coord RegisterLayout::getCoord(int64_t reg, int64_t lane, int64_t warp,
                               size_t rank) const {
  return toCoord(join(join(registers, lanes), warps),
                 reg + getNumRegisters() * (lane + lanesPerWarp * warp), rank);
}

RegisterLayout RegisterLayout::transpose(CoordRef permutation) const {
  std::vector<int> newAxis(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis)
    newAxis[permutation[axis]] = static_cast<int>(axis);
  return {renameAxes(registers, newAxis), renameAxes(lanes, newAxis),
          renameAxes(warps, newAxis)};
}

RegisterLayout RegisterLayout::getBroadcastSource(CoordRef sourceShape,
                                                  CoordRef shape) const {
  size_t added = shape.size() - sourceShape.size();
  std::vector<int> newAxis(shape.size(), Digit::noAxis);
  for (size_t axis = 0; axis < sourceShape.size(); ++axis)
    if (sourceShape[axis] == shape[added + axis])
      newAxis[added + axis] = static_cast<int>(axis);
  return {renameAxes(registers, newAxis), renameAxes(lanes, newAxis),
          renameAxes(warps, newAxis)};
}

RegisterLayout RegisterLayout::reduce(int axis, size_t rank) const {
  std::vector<int> newAxis(rank);
  for (int old = 0; std::cmp_less(old, rank); ++old)
    newAxis[old] = old > axis ? old - 1 : old;
  newAxis[axis] = Digit::noAxis;
  return {renameAxes(registers, newAxis), renameAxes(lanes, newAxis),
          renameAxes(warps, newAxis)};
}

std::optional<RegisterLayout> RegisterLayout::reshape(CoordRef shape,
                                                      CoordRef newShape) const {
  std::vector<AxisGroup> groups = groupAxes(shape, newShape);
  std::vector<const AxisGroup *> groupOf(shape.size());
  Digits all = join(join(registers, lanes), warps);
  for (const AxisGroup &group : groups) {
    for (int axis : group.from) {
      groupOf[axis] = &group;
      // Overhang anywhere else would land among the elements.
      if (axis != group.from.back() && getReach(all, axis) != shape[axis])
        return std::nullopt;
    }
  }

  std::array<Digits, 3> units = {registers, lanes, warps};
  for (Digits &unit : units) {
    for (const Digit &digit : std::exchange(unit, {})) {
      if (digit.isReplicated())
        unit.push_back(digit);
      else if (!groupOf[digit.axis] ||
               !reshapeDigit(digit, *groupOf[digit.axis], shape, newShape,
                             unit))
        return std::nullopt;
    }
  }
  return RegisterLayout(units[0], units[1], units[2]);
}

std::optional<RegisterLayout> RegisterLayout::slice(CoordRef offsets,
                                                    CoordRef newShape) const {
  Digits kept = registers;
  for (int axis = 0; std::cmp_less(axis, offsets.size()); ++axis) {
    int64_t period = getReach(join(lanes, warps), axis);
    if (offsets[axis] % period != 0)
      return std::nullopt;
    // The first register digit above the threads' counts the periods left.
    int64_t count = divideCeil(newShape[axis], period);
    for (Digit &digit : kept)
      if (digit.axis == axis && digit.step >= period)
        digit = {std::exchange(count, 1), axis, period};
  }
  return RegisterLayout(kept, lanes, warps);
}

std::optional<RegisterLayout> RegisterLayout::regroup(int axis, int64_t from,
                                                      int64_t to) const {
  std::array<Digits, 3> units = {registers, lanes, warps};
  for (Digits &unit : units) {
    for (Digit digit : std::exchange(unit, {})) {
      if (digit.axis == axis && digit.step < from) {
        int64_t within = std::min(digit.extent, from / digit.step);
        if (from % (digit.step * within) != 0 || digit.extent % within != 0)
          return std::nullopt;
        unit.push_back(Digit::replicated(within));
        digit = {digit.extent / within, axis, from};
      }
      if (digit.axis == axis)
        digit.step = digit.step / from * to;
      unit.push_back(digit);
    }
  }
  return RegisterLayout(join({{to, axis, 1}}, units[0]), units[1], units[2]);
}

bool RegisterLayout::hasReplicas() const {
  return std::ranges::any_of(join(lanes, warps), &Digit::isReplicated);
}

int64_t RegisterLayout::getRegisterRun(int axis) const {
  if (registers.empty() || registers[0].axis != axis || registers[0].step != 1)
    return 1;
  return registers[0].extent;
}

int64_t RegisterLayout::getWarpRun(int axis) const {
  int64_t run = getReach(join(registers, lanes), axis);
  for (const Digit &digit : warps)
    if (digit.axis == axis)
      run = std::min(run, digit.step);
  return run;
}

} // namespace tilejit::layout
