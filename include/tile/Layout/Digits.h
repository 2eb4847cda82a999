//===- Digits.h - Mixed-radix digits, the stuff of all layouts --*- C++ -*-===//
//
// A layout says where each element of a tile lives. Here is a 192x208
// accumulator that two warpgroups hold as 192x104 each; m is axis 0, n axis 1:
//
//   register: 2 along n step 1, 2 along m step 8, 13 along n step 8,
//             3 along m step 64
//   lane:     4 along n step 2, 8 along m step 1
//   warp:     4 along m step 16, 2 along n step 104
//
// To find what lane 6 contributes, write 6 in the radices of the lane digits,
// least significant first: 6 = 2 + 4 * 1. That is 2 steps of 2 along n and 1
// step of 1 along m, so (m, n) = (1, 4). An element's coordinate is the sum of
// what its register, lane and warp contribute.
//
// Digits may have any radix, because tiles may have any extent: a matrix over
// bits could not express the 13 above. Sorted by step, the digits of one axis
// form a number without gaps, so every coordinate is reached exactly once.
// That number may reach past the tile's extent. Such elements *overhang*: they
// hold no meaningful value and never reach memory.
//
// A digit that moves along no axis is *replicated*: all its values hold the
// same elements.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_DIGITS_H
#define TILE_LAYOUT_DIGITS_H

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tilejit::layout {

/// A position in a tile, or a tile's extents: one entry per axis.
using Coord = std::vector<int64_t>;
using CoordRef = std::span<const int64_t>;

struct Digit {
  static constexpr int noAxis = -1;
  static Digit replicated(int64_t extent) { return {extent, noAxis, 0}; }

  bool isReplicated() const { return axis == noAxis; }
  bool operator==(const Digit &) const = default;

  int64_t extent;
  int axis;
  int64_t step;
};

/// The digits of one index, least significant first.
using Digits = std::vector<Digit>;

/// Drops digits of extent 1 and merges neighbours that continue each other.
/// Two lists mean the same exactly if their canonical forms are equal.
Digits canonicalize(const Digits &digits);

/// The number of indices that `digits` can spell.
int64_t countIndices(const Digits &digits);

/// What `index` contributes to the coordinate in a tile of rank `rank`.
Coord toCoord(const Digits &digits, int64_t index, size_t rank);

/// The index whose digits are those of `coord`. Replicated digits are zero.
int64_t toIndex(const Digits &digits, CoordRef coord);

/// How far `digits` reach along `axis`: the end of its most significant digit.
int64_t getReach(const Digits &digits, int axis);

/// Says why `digits` do not reach each element of `shape` exactly once.
std::optional<std::string> findCoverageError(const Digits &digits,
                                             CoordRef shape);

/// For numbers that are not negative.
inline int64_t divideCeil(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
inline int64_t alignUp(int64_t value, int64_t alignment) {
  return divideCeil(value, alignment) * alignment;
}

} // namespace tilejit::layout

#endif // TILE_LAYOUT_DIGITS_H
